package dev.holdfast;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import javax.tools.ToolProvider;

/** Reads and compiles the code in the docs. The tests of {@code lock-spring} compile this file too. */
public final class Snippets {
    private Snippets() {}

    /** The text of a page, named from the root of the checkout. */
    public static String page(String page) throws IOException {
        return Files.readString(Path.of("..", page));
    }

    /** A page's blocks in one language, of which there must be some. */
    public static List<String> of(String page, String language) throws IOException {
        List<String> blocks = Pattern.compile("```" + language + "\n(.*?)```", Pattern.DOTALL)
                .matcher(page(page))
                .results()
                .map(match -> match.group(1))
                .toList();
        assertThat(blocks).as(page).isNotEmpty();
        return blocks;
    }

    /** Compiles the source of a class {@code Snippet} against this JVM's class path, and returns its loader. */
    public static URLClassLoader compile(String source, Path folder) throws IOException {
        Path out = Files.createTempDirectory(folder, "snippet");
        Path file = Files.writeString(out.resolve("Snippet.java"), source);
        ByteArrayOutputStream errors = new ByteArrayOutputStream();
        String classPath = System.getProperty("java.class.path");
        int status = ToolProvider.getSystemJavaCompiler()
                .run(null, errors, errors, "-proc:none", "-parameters", "-cp", classPath, file.toString());
        assertThat(status).as(errors.toString(UTF_8)).isZero();
        return new URLClassLoader(new URL[] {out.toUri().toURL()}, Snippets.class.getClassLoader());
    }
}
