package dev.holdfast.bench;

import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Draws a report as SVG: a row for each store, a column for each load, and a bar for each contender. */
final class Chart {
    private static final int NAMES = 180;
    private static final int COLUMN = 190;
    private static final int BAR = 120;
    private static final int LINE = 18;

    private final StringBuilder shapes = new StringBuilder();
    private final List<String> loads;
    private int y = LINE;

    private Chart(List<String> loads) {
        this.loads = loads;
    }

    static String draw(Report report) {
        Chart chart = new Chart(report.loads());
        chart.text(10, chart.y, "normal", "Cycles per second. Each group of bars has its own scale, from zero.");
        for (Map.Entry<String, List<Result>> store : report.stores().entrySet()) {
            chart.store(store.getKey(), store.getValue());
        }
        return String.format(
                Locale.ROOT, """
                <svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="12">
                <rect width="100%%" height="100%%" fill="white"/>
                %s</svg>
                """, NAMES + COLUMN * Math.max(2, chart.loads.size()), chart.y + LINE, chart.shapes);
    }

    private void store(String name, List<Result> results) {
        List<String> contenders =
                results.stream().map(Result::contender).distinct().toList();
        y += 2 * LINE;
        text(10, y, "bold", name);
        for (int row = 0; row < contenders.size(); row++) {
            text(10, y + LINE * (row + 1), "normal", contenders.get(row));
        }
        for (int column = 0; column < loads.size(); column++) {
            int x = NAMES + COLUMN * column;
            List<Result> group = Report.under(loads.get(column), results);
            double longest = group.stream().mapToDouble(Result::median).max().orElse(0);
            text(x, y, "bold", loads.get(column));
            for (Result result : group) {
                bar(x, y + LINE * (contenders.indexOf(result.contender()) + 1), result, longest);
            }
        }
        y += LINE * contenders.size();
    }

    private void bar(int x, int baseline, Result result, double longest) {
        int width = Math.max(1, (int) Math.round(BAR * result.median() / longest));
        String colour = switch (result.role()) {
            case HOLDFAST -> "#0b6bcb";
            case PEER, UNBRIDGED -> "#8a94a0";
            case FLOOR -> "#d5dae0";
        };
        shapes.append(String.format(
                Locale.ROOT,
                "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"13\" fill=\"%s\"/>%n",
                x,
                baseline - 11,
                width,
                colour));
        text(x + width + 5, baseline, "normal", result.failed() ? "failed" : Table.number(result.median()));
    }

    private void text(int x, int baseline, String weight, String words) {
        shapes.append(String.format(
                Locale.ROOT, "<text x=\"%d\" y=\"%d\" font-weight=\"%s\">%s</text>%n", x, baseline, weight, words));
    }
}
