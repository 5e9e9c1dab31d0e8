package dev.holdfast.cli;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Rows of text in aligned columns. A very wide cell shifts its own row, not the whole table. */
final class Table {
    private static final int WIDEST = 48;

    private final List<String[]> rows = new ArrayList<>();
    private final int[] widths;

    Table(String... headings) {
        widths = new int[headings.length];
        row((Object[]) headings);
    }

    void row(Object... values) {
        String[] cells = Arrays.stream(values)
                .map(value -> Terminal.escape(value.toString()))
                .toArray(String[]::new);
        for (int i = 0; i < cells.length; i++) {
            if (cells[i].length() <= WIDEST) {
                widths[i] = Math.max(widths[i], cells[i].length());
            }
        }
        rows.add(cells);
    }

    void print() {
        for (String[] cells : rows) {
            StringBuilder line = new StringBuilder();
            for (int i = 0; i < cells.length; i++) {
                line.append(cells[i]).append(" ".repeat(Math.max(0, widths[i] - cells[i].length()) + 2));
            }
            Terminal.OUT.println(line.toString().stripTrailing());
        }
        Terminal.OUT.flush();
    }
}
