package dev.holdfast;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.reflect.Method;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Compiles and runs each Java snippet of the pages on the API, against {@code mem:}. */
@Timeout(60)
class DocsTest {
    private static final List<String> PAGES =
            List.of("README.md", "docs/locks.md", "docs/recipes.md", "docs/configuration.md");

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
        System.clearProperty("holdfast.migrate-to");
    }

    @TestFactory
    List<DynamicTest> everySnippetDoesItsWork() throws IOException {
        List<DynamicTest> tests = new ArrayList<>();
        for (String page : PAGES) {
            for (String code : Snippets.of(page, "java")) {
                tests.add(DynamicTest.dynamicTest(
                        page,
                        () -> assertThat(run(code))
                                .as("calls of the guarded work in%n%s", code)
                                .isPositive()));
            }
        }
        return tests;
    }

    @Test
    void theMigrationPageCutsOver() throws Exception {
        System.setProperty("holdfast.url", "mem:docs-source");
        System.setProperty("holdfast.migrate-to", "mem:docs-target");
        for (String code : Snippets.of("docs/migration.md", "java")) {
            run(code);
        }
        try (Migration migration = LockClient.builder().load().migration("default")) {
            assertThat(migration.status().phase()).isEqualTo(Migration.Phase.ACTIVE);
        }
    }

    /** That page's code is in the second column of its table: calls, and the names of the client's methods. */
    @Test
    void whatReplacesAnotherLibrarysCallWorks() throws Exception {
        List<String> terms = Snippets.page("docs/coming-from.md")
                .lines()
                .filter(line -> line.startsWith("| "))
                .flatMap(row -> Pattern.compile("`([^`]+)`")
                        .matcher(row.split("\\|", -1)[2])
                        .results())
                .map(match -> match.group(1))
                .toList();
        assertThat(Stream.of(LockClient.class.getMethods()).map(Method::getName))
                .containsAll(
                        terms.stream().filter(term -> term.matches("[a-z]\\w*")).toList());
        List<String> calls = terms.stream()
                .filter(term -> term.endsWith(")"))
                .map(call -> "save(" + (call.startsWith("hold.") ? "" : "locks.") + call + ");")
                .toList();
        String given = """
                String n = "coming-from";
                int permits = 2;
                Duration wait = Duration.ofSeconds(1), lease = Duration.ofMinutes(1);
                Hold hold = locks.lock("other").acquire(wait);
                """;
        System.setProperty("holdfast.url", "mem:docs-coming-from?close-wait=0");
        assertThat(run(given + String.join("\n", calls))).isPositive().isEqualTo(calls.size());
    }

    /** Returns how often the code called the application. */
    private int run(String code) throws Exception {
        try (URLClassLoader loader = Snippets.compile(FRAME.replace("%s", code), folder)) {
            Callable<?> snippet =
                    (Callable<?>) loader.loadClass("Snippet").getConstructor().newInstance();
            return (Integer) snippet.call();
        }
    }
}
