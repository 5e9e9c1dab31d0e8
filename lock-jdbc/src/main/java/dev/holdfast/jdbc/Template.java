package dev.holdfast.jdbc;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One statement with named parameters. Values are always bound, never written into the text.
 *
 * <p>{@code :name} is a parameter, and a list binds to it as an array. Text in square brackets is repeated, with commas,
 * for each element of the lists that it names: {@code VALUES [(:ids, :session)]}.
 */
final class Template {
    private static final Pattern PARAMETER = Pattern.compile(":([a-z][A-Za-z]*)");

    private record Part(String sql, List<String> parameters, boolean repeated) {}

    private final List<Part> parts = new ArrayList<>();

    Template(String text) {
        for (String piece : text.split("[\\[\\]]", -1)) {
            Matcher found = PARAMETER.matcher(piece);
            List<String> parameters = found.results().map(name -> name.group(1)).toList();
            parts.add(new Part(found.replaceAll("?"), parameters, parts.size() % 2 == 1));
        }
    }

    private Template(List<Part> parts) {
        this.parts.addAll(parts);
    }

    /** This statement for a set of tables. Their names come in after the notation was read, so they stay text. */
    Template in(Tables tables) {
        return new Template(parts.stream()
                .map(part -> new Part(tables.qualify(part.sql), part.parameters, part.repeated))
                .toList());
    }

    /** Appends the text, with a {@code ?} for each value that it appends to {@code bound}. */
    void expand(Map<String, ?> values, StringBuilder sql, List<Object> bound) {
        for (Part part : parts) {
            int times = part.repeated ? list(values, part.parameters.get(0)).size() : 1;
            for (int i = 0; i < times; i++) {
                sql.append(i == 0 ? "" : ",").append(part.sql);
                for (String name : part.parameters) {
                    Object value = Objects.requireNonNull(values.get(name), name);
                    bound.add(part.repeated && value instanceof List<?> list ? list.get(i) : value);
                }
            }
        }
    }

    private static List<?> list(Map<String, ?> values, String name) {
        return (List<?>) Objects.requireNonNull(values.get(name), name);
    }
}
