package dev.holdfast.cli;

import static com.eclipsesource.json.Json.parse;
import static dev.holdfast.cli.Cli.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockConfigException;
import dev.holdfast.Migration;
import dev.holdfast.tck.FaultProxy;
import dev.holdfast.testbed.EtcdServer;
import dev.holdfast.testbed.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInfo;
import org.junit.jupiter.api.extension.RegisterExtension;

class MigrateIT {
    private static final Duration WAIT = Duration.ofMinutes(2);

    private static RedisServer redis;
    private static EtcdServer etcd;

    @RegisterExtension
    final Cli cli = new Cli();

    private String namespace;

    @BeforeAll
    static void start() {
        redis = RedisServer.start();
        etcd = EtcdServer.start();
    }

    @AfterAll
    static void stop() {
        redis.close();
        etcd.close();
    }

    @BeforeEach
    void configure(TestInfo test) {
        namespace = test.getTestMethod().orElseThrow().getName();
        cli.environment.put("HOLDFAST_URL", redis.url());
        cli.environment.put("HOLDFAST_MIGRATE_TO", etcd.url());
        cli.environment.put("HOLDFAST_NAMESPACE", namespace);
    }

    @Test
    void cutoverWaitsForEveryClientAndADryRunChangesNothing() {
        try (LockClient bridged = bridged().build();
                Migration migration = bridged().migration("default")) {
            try (LockClient old = on(redis.url()).build()) {
                String pid = Long.toString(ProcessHandle.current().pid());
                assertThat(cli.run("migrate", "status").exits(0).out())
                        .contains("Phase     bridging", "Next: ")
                        .containsPattern(pid + " +redis://\\S+ +etcd://")
                        .containsPattern(pid + " +redis://\\S+ +-");
                assertThat(cli.run("migrate", "cutover").fails(78)).contains(pid, "migrate-to");
                token(old);
            }
            assertThat(cli.run("migrate", "cutover", "--dry-run").exits(0).out())
                    .contains("Nothing was changed");
            assertThat(migration.status().phase()).isEqualTo(Migration.Phase.BRIDGING);
            token(bridged);
        }
    }

    @Test
    void cutoverKilledAfterTheSealIsFinishedByTwoAtOnce() throws InterruptedException {
        killAndFinish(Migration.Phase.SEALED);
    }

    @Test
    @Tag("long")
    void cutoverKilledWhileGrantsPauseIsFinishedByTwoAtOnce() throws InterruptedException {
        killAndFinish(Migration.Phase.SWITCHING);
    }

    private void killAndFinish(Migration.Phase phase) throws InterruptedException {
        try (LockClient bridged = bridged().build();
                Migration migration = bridged().migration("default")) {
            long before = token(bridged);
            try (Hold kept = bridged.lock("kept").acquire(WAIT)) {
                killAt(phase, migration);
                assertThat(token(bridged)).isGreaterThan(before);
                Cli.Run first = cli.start("migrate", "cutover", "--json");
                Cli.Run second = cli.start("migrate", "cutover");
                assertThat(parse(first.exits(0).out()).asObject().get("phase").asString())
                        .isEqualTo("active");
                assertThat(second.exits(0).out()).contains("Phase     active");
                try (LockClient moved = on(etcd.url()).build()) {
                    assertThat(moved.lock(kept.name()).tryAcquire()).isEmpty();
                    long after = token(bridged);
                    assertThat(after).isGreaterThan(before);
                    assertThat(token(moved)).isGreaterThan(after);
                }
            }
            assertThatThrownBy(() -> on(redis.url()).build()).isInstanceOf(LockConfigException.class);
        }
    }

    @Test
    void abandonFreesTheTargetAfterARollback() {
        try (LockClient bridged = bridged().build()) {
            token(bridged);
        }
        assertThatThrownBy(() -> on(etcd.url()).build()).isInstanceOf(LockConfigException.class);
        assertThat(cli.run("migrate", "abandon").exits(0).out())
                .contains("Phase     not-started", "The move is abandoned")
                .doesNotContain("cutover");
        try (LockClient alone = on(etcd.url()).build()) {
            token(alone);
        }
    }

    @Test
    @Tag("long")
    void someNamesMoveOutOfTheDefaultStoreAndBack() throws IOException {
        cli.environment.remove("HOLDFAST_MIGRATE_TO");
        long last = 0;
        for (String keys : List.of("", "migrate-to=E", "url=E", "url=E migrate-to=R", "url=R")) {
            StringBuilder file = new StringBuilder(keys.isEmpty() ? "" : "holdfast.use.pay.names=pay:*\n");
            Stream.of(keys.split(" ", -1))
                    .filter(key -> !key.isEmpty())
                    .map(key -> key.replace("=E", "=" + etcd.url()).replace("=R", "=" + redis.url()))
                    .forEach(key -> file.append("holdfast.use.pay.").append(key).append('\n'));
            Files.writeString(cli.file("holdfast.properties"), file);
            Cli.Run run = cli.run("run", "pay:1", "--", "printenv", "HOLDFAST_TOKEN");
            long token = Long.parseLong(run.exits(0).out().strip());
            assertThat(token).as(keys).isGreaterThan(last);
            last = token;
            if (keys.contains("migrate-to")) {
                cli.run("migrate", "cutover").exits(0);
            }
        }
    }

    @Test
    void useChoosesAmongSeveralMoves() throws IOException {
        Files.writeString(cli.file("holdfast.properties"), """
                holdfast.use.jobs.names=job:*
                holdfast.use.jobs.namespace=jobs
                holdfast.use.jobs.url=%s
                holdfast.use.jobs.migrate-to=%s
                """.formatted(redis.url(), etcd.url()));
        assertThat(cli.run("migrate", "status").fails(64)).contains("--use", "default", "jobs");
        assertThat(cli.run("migrate", "status", "--use", "jobs").exits(0).out()).contains("Use case  jobs");
    }

    /** The operator's link to the target is slow, so that each phase lasts long enough to be seen. */
    private void killAt(Migration.Phase phase, Migration migration) {
        try (FaultProxy slow = FaultProxy.to(etcd.address())) {
            slow.delay(Duration.ofMillis(60));
            Cli.Run cutover = cli.start("migrate", "cutover", "-Dholdfast.migrate-to=etcd://" + slow.endpoint());
            eventually(() ->
                    !cutover.process().isAlive() || migration.status().phase().compareTo(phase) >= 0);
            slow.cut();
            cutover.process().destroyForcibly();
            assertThat(cutover.exits(137).out()).isEmpty();
        }
    }

    private LockClient.Builder on(String url) {
        return LockClient.builder().url(url).namespace(namespace);
    }

    private LockClient.Builder bridged() {
        return on(redis.url()).set("holdfast.migrate-to", etcd.url());
    }

    /** Takes a lock, which fails the test if the client cannot. */
    private static long token(LockClient client) {
        try (Hold hold = client.lock("stock").acquireAsync(WAIT).join()) {
            return hold.token();
        }
    }
}
