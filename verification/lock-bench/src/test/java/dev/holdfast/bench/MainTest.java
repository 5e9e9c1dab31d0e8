package dev.holdfast.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Runs far too short to measure anything: these show that the contenders work and are reported. */
class MainTest {
    @TempDir
    private Path out;

    @Test
    void everyContenderOnRedisIsReported() throws Exception {
        assertThat(bench("--store redis --load solo,relay"))
                .contains("| relay | Holdfast |", "| relay | Redisson |", "| relay | Spring", "| solo | Floor")
                .doesNotContain("| relay | Floor", "failed");
        assertThat(out.resolve("core.svg")).content().contains("Holdfast");
    }

    @Test
    void everyKindRuns() throws Exception {
        assertThat(bench("kinds --store mem")).contains("| fair |", "| read-write |", "| semaphore |", "| multi |");
    }

    @Test
    void addedDelayReachesEveryRoundTrip() throws Exception {
        bench("--store redis --load solo --contender floor --delay 20 --seconds 0.5");
        Result floor = Result.parse(
                Files.readAllLines(out.resolve("core-20ms-redis.txt")).get(0));
        assertThat(floor.fastest()).isLessThanOrEqualTo(1000.0 / 40 + 2);
    }

    @Tag("long")
    @ParameterizedTest
    @EnumSource(
            mode = EnumSource.Mode.EXCLUDE,
            names = {"REDIS", "MEM"})
    void everyOtherStoreRuns(Store store) throws Exception {
        assertThat(bench("--load solo,relay --store " + Options.word(store)))
                .contains("| relay | Holdfast |")
                .doesNotContain("failed");
    }

    @Tag("long")
    @Test
    void theScaleChecksRun() throws Exception {
        assertThat(bench("scale --store redis --size 1 --lease 3 --load waiters,clients,names"))
                .contains("| names | 10,000 |", " 0 entries in the store");
    }

    @ParameterizedTest
    @CsvSource({
        "--store oracle, Choose from: redis",
        "kinds --load solo, Choose from: fair",
        "--seconds 5s, --seconds needs a number",
        "--repeats, --repeats needs a number",
        "--store mem --delay 1, one server",
        "--fast, Unknown option --fast"
    })
    void aMistakeIsNamed(String arguments, String message) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> new Options(List.of(arguments.split(" "))))
                .withMessageContaining(message);
    }

    private String bench(String words) throws Exception {
        List<String> arguments = new ArrayList<>(List.of("--out", out.toString()));
        arguments.addAll(List.of(("--seconds 0.1 --repeats 1 --warm-up 0 " + words).split(" ")));
        ByteArrayOutputStream output = new ByteArrayOutputStream();
        int status = Main.run(arguments, new PrintStream(output, true, UTF_8));
        assertThat(status).as(output.toString(UTF_8)).isZero();
        return output.toString(UTF_8);
    }
}
