package dev.holdfast.etcd;

import static dev.holdfast.etcd.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.RunOnce;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A run-once period ends on time, although a lease counts whole seconds and starts again at an election. */
class EtcdRecordEndTest extends OneServerTest {
    @Test
    void clientThatRunsAJobAndClosesLeavesTheExactPeriodBehind() {
        try (LockClient client = LockClient.connect(server.url())) {
            assertThat(client.runOnce("brief", Duration.ofMillis(700)).run(Hold::ensureValid))
                    .isTrue();
            assertThat(client.runOnce("long", Duration.ofMillis(60_700)).run(Hold::ensureValid))
                    .isTrue();
        }
        assertThat(admin.keys("holdfast/default/records/"))
                .filteredOn(record -> record.getLease() != 0)
                .singleElement()
                .matches(record -> record.getValue().toString().startsWith("60 "), "60 whole seconds are left");
    }

    @Test
    void periodThatIsReplacedIsNotEndedByTheTimerOfTheOldOne() {
        try (LockClient other = LockClient.connect(server.url() + "?namespace=extended")) {
            try (LockClient client = LockClient.connect(server.url() + "?namespace=extended");
                    Hold turn = client.runOnce("job", Duration.ofMillis(900))
                            .tryStart()
                            .orElseThrow()) {
                assertThat(client.runOnce("job", Duration.ofHours(1)).extend(turn))
                        .isTrue();
            }
            RunOnce next = other.runOnce("job", Duration.ZERO);
            assertThat(next.run(Hold::ensureValid)).isFalse();
        }
    }

    @Test
    @Tag("long")
    void restartDoesNotStartAPeriodAgain() throws Exception {
        Duration period = Duration.ofSeconds(16);
        try (LockClient client = LockClient.connect(server.url() + "?namespace=restarted")) {
            RunOnce job = client.runOnce("job", period);
            long start = System.nanoTime();
            assertThat(job.run(Hold::ensureValid)).isTrue();
            Thread.sleep(period.dividedBy(2));
            server.leader().kill();
            long killed = System.nanoTime();
            server.leader().start();

            eventually().ignoreExceptions().until(() -> job.run(Hold::ensureValid));

            assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(period);
            assertThat(Duration.ofNanos(System.nanoTime() - killed)).isLessThan(period);
        }
    }
}
