package dev.holdfast;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Compiles and runs each Java snippet of the pages on the API, against {@code mem:}. */
@Timeout(60)
class DocsTest {
    private static final List<String> PAGES =
            List.of("README.md", "docs/locks.md", "docs/recipes.md", "docs/configuration.md");
    private static final Pattern SNIPPET = Pattern.compile("```java\n(.*?)```", Pattern.DOTALL);

    /** What the snippets take for granted: a client, and the application's own code, which notes each call. */
    private static final String FRAME = """
            import dev.holdfast.*;
            import java.time.*;
            import java.util.*;
            import java.util.concurrent.*;
            import java.util.concurrent.locks.*;

            class Application {
                final LockClient locks = LockClient.load();
                final Map<String, String> cache = new ConcurrentHashMap<>();
                final List<Object> calls = new CopyOnWriteArrayList<>();
                final Application orders = this, stock = this, reports = this, accounts = this, gateway = this;

                String save(Object... what) { calls.add(what); return "saved"; }
                String read(Object... what) { return save(what); }
                CompletableFuture<String> send(Object... what) { return CompletableFuture.completedFuture(save(what)); }
                void stop() {}
            }

            public class Snippet extends Application implements Callable<Integer> {
                public Integer call() throws Exception {
                    try (LockClient closed = locks) {
                        %s
                    }
                    return calls.size();
                }
            }
            """;

    @TempDir
    Path folder;

    @BeforeEach
    void configure() {
        System.setProperty("holdfast.url", "mem:docs");
    }

    @AfterEach
    void restore() {
        System.clearProperty("holdfast.url");
    }

    @TestFactory
    List<DynamicTest> everySnippetDoesItsWork() throws IOException {
        List<DynamicTest> tests = new ArrayList<>();
        for (String page : PAGES) {
            List<String> snippets = SNIPPET.matcher(Files.readString(Path.of("..", page)))
                    .results()
                    .map(match -> match.group(1))
                    .toList();
            assertThat(snippets).as(page).isNotEmpty();
            snippets.forEach(code -> tests.add(DynamicTest.dynamicTest(page, () -> run(code))));
        }
        return tests;
    }

    private void run(String code) throws Exception {
        Path out = Files.createTempDirectory(folder, "snippet");
        Path source = Files.writeString(out.resolve("Snippet.java"), FRAME.replace("%s", code));
        ByteArrayOutputStream errors = new ByteArrayOutputStream();
        int status = ToolProvider.getSystemJavaCompiler()
                .run(null, errors, errors, "-proc:none", "-cp", "target/classes", source.toString());
        assertThat(status).as(errors.toString(UTF_8)).isZero();
        try (URLClassLoader loader =
                new URLClassLoader(new URL[] {out.toUri().toURL()}, getClass().getClassLoader())) {
            Callable<?> snippet =
                    (Callable<?>) loader.loadClass("Snippet").getConstructor().newInstance();
            assertThat((Integer) snippet.call())
                    .as("calls of the guarded work in%n%s", code)
                    .isPositive();
        }
    }
}
