package dev.holdfast.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The SQL of one dialect, read from {@code .sql} resources.
 *
 * <p>A line {@code --# name} starts an entry of any number of statements, each ending its line with a semicolon.
 * <code>{name}</code> stands for another entry's text. {@link Template} explains the parameters, and
 * {@link Tables} the names of tables.
 */
final class Statements {
    private static final Pattern ENTRY = Pattern.compile("(?m)^--# ");
    private static final Pattern COMMENT = Pattern.compile("(?m)^--.*$");
    private static final Pattern END = Pattern.compile("(?m);$");
    private static final Pattern INCLUDE = Pattern.compile("\\{([a-z-]+)}");

    private final Map<String, List<Template>> entries = new HashMap<>();

    /** Reads files in order. A later entry replaces an earlier one of the same name. */
    Statements(String... files) {
        Map<String, String> texts = new HashMap<>();
        Stream.of(files)
                .flatMap(file -> ENTRY.splitAsStream(read(file)).skip(1))
                .forEach(entry -> {
                    String name = entry.lines().findFirst().orElseThrow();
                    texts.put(name, withoutComments(entry.substring(name.length())));
                });
        texts.keySet().forEach(name -> entries.put(name, split(resolve(name, texts))));
    }

    /** The same statements, for a set of tables. */
    Statements in(Tables tables) {
        Statements qualified = new Statements();
        entries.forEach((name, templates) -> qualified.entries.put(
                name, templates.stream().map(template -> template.in(tables)).toList()));
        return qualified;
    }

    /** The statements of a file that has no entries. */
    static List<Template> ofFile(String file) {
        return split(withoutComments(read(file)));
    }

    List<Template> get(String name) {
        return Objects.requireNonNull(entries.get(name), name);
    }

    private static String resolve(String name, Map<String, String> texts) {
        return INCLUDE.matcher(Objects.requireNonNull(texts.get(name), name))
                .replaceAll(found -> Matcher.quoteReplacement(resolve(found.group(1), texts)));
    }

    private static String withoutComments(String text) {
        return COMMENT.matcher(text).replaceAll("").strip();
    }

    private static List<Template> split(String text) {
        return END.splitAsStream(text)
                .filter(statement -> !statement.isBlank())
                .map(statement -> new Template(statement.strip().replaceAll("\\s+", " ")))
                .toList();
    }

    private static String read(String file) {
        try (InputStream in = Objects.requireNonNull(Statements.class.getResourceAsStream(file), file)) {
            return new String(in.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
