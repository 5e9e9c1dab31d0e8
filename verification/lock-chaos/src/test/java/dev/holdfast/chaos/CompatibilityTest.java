package dev.holdfast.chaos;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.chaos.Application.Release;
import dev.holdfast.tck.chaos.Checker;
import dev.holdfast.tck.chaos.Event;
import dev.holdfast.tck.chaos.History;
import dev.holdfast.testbed.Deployment;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** The last release and this one share a store, as in a rolling deploy or its roll-back. */
@Tag("long")
class CompatibilityTest {
    private static final Duration LEASE = Duration.ofSeconds(3);
    private static final Duration PATIENCE = Duration.ofMinutes(1);
    private static final Duration LONG_PERIOD = Duration.ofHours(1);
    private static final Duration SHORT_PERIOD = Duration.ofMillis(1500);

    @TempDir
    Path directory;

    private long highestToken;

    @BeforeAll
    static void buildTheLastRelease() throws Exception {
        LastRelease.jar();
    }

    static Stream<Arguments> storesAndOrders() {
        return Stream.of(
                        Setup.REDIS,
                        Setup.REDIS_SENTINEL,
                        Setup.REDIS_CLUSTER,
                        Setup.REDLOCK_3,
                        Setup.ZOOKEEPER,
                        Setup.ETCD,
                        Setup.MARIADB,
                        Setup.POSTGRES)
                .flatMap(setup -> Stream.of(
                        Arguments.of(setup, Release.LAST, Release.THIS),
                        Arguments.of(setup, Release.THIS, Release.LAST)));
    }

    @ParameterizedTest(name = "{0}, which the {1} release uses first")
    @MethodSource("storesAndOrders")
    @Timeout(value = 300, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
    void releasesShareAStore(Setup setup, Release earlier, Release later) throws Exception {
        try (Deployment store = setup.start()) {
            Map<String, String> keys = Servers.keys(store.url(), LEASE);
            try (Application first = Application.start(earlier, keys);
                    Application second = Application.start(later, keys)) {
                first.ask("connect");
                joinsBesideAHolder(first, second);
                for (List<Application> pair : List.of(List.of(first, second), List.of(second, first))) {
                    excludeEachOther(pair.getFirst(), pair.getLast());
                    periodCarriesOver(pair.getFirst(), pair.getLast());
                }
                workSideBySide(first, second);
                first.ask("disconnect");
                opensWhatTheOtherLeft(second, first);
            }
        }
    }

    private void joinsBesideAHolder(Application holder, Application newcomer) throws IOException {
        assertRises(holder.take("stock", "exclusive"));
        assertThat(holder.test("run", "before", LONG_PERIOD)).isTrue();
        newcomer.ask("connect");
        assertBusy(newcomer, "exclusive");
        assertSkipped(newcomer, "before");
        assertThat(holder.test("valid", "stock"))
                .as("the hold of %s is valid after %s has joined", holder, newcomer)
                .isTrue();
        holder.ask("release", "stock");
    }

    private void excludeEachOther(Application holder, Application rival) throws IOException {
        assertRises(holder.take("stock", "exclusive"));
        assertBusy(rival, "exclusive");
        assertBusy(rival, "shared");
        rival.ask("queue", "stock", "exclusive");
        await().atMost(PATIENCE).until(() -> holder.ask("waiters", "stock").equals("1"));
        holder.ask("release", "stock");
        assertRises(rival.token("stock"));
        rival.ask("release", "stock");

        holder.take("stock", "shared");
        assertBusy(rival, "exclusive");
        assertThat(rival.test("try", "stock", "shared")).as("readers share").isTrue();
        holder.ask("release", "stock");
    }

    private static void periodCarriesOver(Application runner, Application other) throws IOException {
        String hourly = "hourly-" + runner.release;
        assertThat(runner.test("run", hourly, LONG_PERIOD)).isTrue();
        assertSkipped(other, hourly);

        String frequent = "frequent-" + runner.release;
        long start = System.nanoTime();
        assertThat(runner.test("run", frequent, SHORT_PERIOD)).isTrue();
        await().atMost(PATIENCE).until(() -> other.test("run", frequent, SHORT_PERIOD));
        assertThat(Duration.ofNanos(System.nanoTime() - start))
                .as("time until %s ran a job of %s again", other, runner)
                .isGreaterThanOrEqualTo(SHORT_PERIOD);
    }

    /** The chaos run's workload, which has every kind of lock, for more than a lease. */
    private void workSideBySide(Application first, Application second) throws IOException {
        List<Application> both = List.of(first, second);
        for (Application application : both) {
            application.ask("work", application.release);
        }
        long later = System.nanoTime() + LEASE.toNanos();
        History history = new History();
        for (Application application : both) {
            await().atMost(PATIENCE).until(() -> application.test("granted", application.release, later));
        }
        for (Application application : both) {
            Path file = directory.resolve(application.release + ".tsv");
            application.ask("rest", file);
            History.read(file).events().forEach(history::add);
        }
        assertThat(history.events()).extracting(Event::type).contains(Event.Type.VALID);
        assertThat(new Checker(PATIENCE, PATIENCE).check(history)).isEmpty();
    }

    /** A deploy that stops every node first. */
    private void opensWhatTheOtherLeft(Application leaver, Application successor) throws IOException {
        assertRises(leaver.take("stock", "exclusive"));
        leaver.ask("release", "stock");
        assertThat(leaver.test("run", "after", LONG_PERIOD)).isTrue();
        leaver.ask("disconnect");
        successor.ask("connect");
        assertRises(successor.take("stock", "exclusive"));
        assertSkipped(successor, "after");
    }

    private void assertRises(long token) {
        assertThat(token).as("the next exclusive token").isGreaterThan(highestToken);
        highestToken = token;
    }

    private static void assertBusy(Application rival, String kind) throws IOException {
        assertThat(rival.test("try", "stock", kind))
                .as("%s was granted the %s side of a held lock", rival, kind)
                .isFalse();
    }

    private static void assertSkipped(Application other, String job) throws IOException {
        assertThat(other.test("run", job, LONG_PERIOD))
                .as("%s ran the job '%s' within the other's period", other, job)
                .isFalse();
    }
}
