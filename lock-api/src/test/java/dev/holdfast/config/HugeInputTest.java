package dev.holdfast.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.LockClient;
import dev.holdfast.LockConfigException;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Input of any size is refused with its limit, in a heap that has no room for copies of it. */
class HugeInputTest {
    @Test
    void hugeInputIsRefusedInOneShortLineThatStatesTheLimit(@TempDir Path folder) throws Exception {
        Path output = folder.resolve("output");
        Process child = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Xmx64m",
                        "-XX:TieredStopAtLevel=1",
                        "-XX:+UseSerialGC",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Caller.class.getName(),
                        folder.toString())
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .redirectOutput(output.toFile())
                .start();
        try {
            assertThat(child.waitFor(2, TimeUnit.MINUTES)).as("finished").isTrue();
            assertThat(Files.readAllLines(output))
                    .isNotEmpty()
                    .allSatisfy(line -> assertThat(line).matches("[\\w ]+: refused: .{0,200}at most \\d.{0,200}"));
            assertThat(child.exitValue()).isZero();
        } finally {
            child.destroyForcibly();
        }
    }

    @Test
    void messageQuotesOnlyTheStartOfAHugeText() {
        LockClient.Builder builder = LockClient.builder().url("mem:huge");
        assertThatThrownBy(() -> builder.migration("a".repeat(1_000_000)))
                .isInstanceOf(LockConfigException.class)
                .message()
                .hasSizeLessThan(17_000)
                .contains("(cut from 1000000 characters)");
    }

    /** The child JVM. It prints a line for each call. */
    static final class Caller {
        private static final int CHARACTERS = 10_000_000;

        private Caller() {}

        public static void main(String[] args) throws IOException {
            Path file = Path.of(args[0], "huge.properties");
            try (RandomAccessFile sparse = new RandomAccessFile(file.toFile(), "rw")) {
                sparse.setLength(100_000_000);
            }
            report("file", () -> LockClient.builder().load(file));
            report("many use cases", Caller::configureManyUseCases);
            try (LockClient client = LockClient.connect("mem:huge")) {
                for (String character : List.of("a", "€")) {
                    String huge = character.repeat(CHARACTERS);
                    calls(client).forEach((what, call) -> report(what, () -> call.accept(huge)));
                }
            }
        }

        private static Map<String, Consumer<String>> calls(LockClient client) {
            Map<String, Consumer<String>> calls = new LinkedHashMap<>();
            calls.put("list", client::list);
            calls.put("lock", client::lock);
            calls.put("inspect", client::inspect);
            calls.put("lockAll", text -> client.lockAll(List.of("a", text)));
            calls.put("runOnce", text -> client.runOnce(text, Duration.ZERO));
            calls.put("forceRelease", text -> client.forceRelease(text, 1));
            calls.put("striped", text -> client.striped(text, 2));
            calls.put("url", LockClient::connect);
            calls.put("namespace", text -> LockClient.builder().namespace(text));
            calls.put("key", text -> LockClient.builder().set(text, "1"));
            calls.put("password", text -> LockClient.builder().set("holdfast.password", text));
            calls.put("use case", text -> LockClient.builder().connection(text, "connection"));
            calls.put("duration", text -> LockClient.parseDuration("the time", text));
            return calls;
        }

        private static void configureManyUseCases() {
            LockClient.Builder builder = LockClient.builder().url("mem:huge");
            for (int i = 0; i < 20_000; i++) {
                builder.set("holdfast.use.u" + i + ".names", "n" + i + ":*");
            }
            builder.build().close();
        }

        private static void report(String what, Runnable call) {
            String result = "accepted";
            try {
                call.run();
            } catch (IllegalArgumentException | LockConfigException e) {
                String message = String.valueOf(e.getMessage());
                result = "refused: " + message.substring(0, Math.min(message.length(), 1_000));
            } catch (OutOfMemoryError e) {
                result = e.toString();
            }
            System.out.println(what + ": " + result);
        }
    }
}
