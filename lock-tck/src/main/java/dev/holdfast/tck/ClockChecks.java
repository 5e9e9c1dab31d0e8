package dev.holdfast.tck;

import static dev.holdfast.tck.Trial.assertBusy;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.Hold;
import dev.holdfast.LockInfo;
import dev.holdfast.tck.Check.Stage;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;

/** A client's wall clock decides nothing. */
final class ClockChecks {
    private ClockChecks() {}

    @Check(rule = Rule.NO_WALL_CLOCK, stage = Stage.WAITING)
    static void clockThatJumpsByHoursChangesNoLeaseOrWait(Trial t) throws Exception {
        Peer.Child skewed = (Peer.Child) t.peer(Peer.Role.SKEWED);
        boolean shared = !t.subject.inProcess();
        Hold ours = t.take(t.a().lock(t.name + "ours"));
        skewed.ask("lock", t.name);
        for (Duration offset : List.of(Duration.ofHours(5), Duration.ZERO)) {
            long start = System.nanoTime();
            Duration wait = t.lease().plusSeconds(1);
            CompletableFuture<Duration> waited = skewed.send("wait", t.name, wait)
                    .thenApply(granted -> {
                        assertThat(granted).as("granted twice").isEqualTo("false");
                        return Time.since(start);
                    });
            skewed.jvm.setClockOffset(offset);
            Time.await(
                    "the child's clock has jumped",
                    () -> Math.abs(skewed.number("clock")
                                    - Instant.now().plus(offset).toEpochMilli())
                            < 60_000);
            assertThat(Time.get(waited)).isBetween(wait, wait.plus(Time.SLACK));
            assertThat(skewed.ask("valid", t.name))
                    .as("the skewed hold is valid")
                    .isEqualTo("true");
            if (shared) {
                assertThat(skewed.ask("free", ours.name()))
                        .as("our lock looks free")
                        .isEqualTo("false");
                assertBusy(t.b().lock(t.name));
                LockInfo.Claimant holder = t.inspect(t.name).holders().get(0);
                assertThat(Objects.requireNonNullElse(holder.leaseLeft(), Duration.ZERO))
                        .as("the lease left to the skewed holder")
                        .isLessThan(t.expiry().plus(Time.SLACK));
            }
        }
        assertThat(skewed.ask("close", t.name)).isEqualTo("released");
        ours.close();
    }
}
