package dev.holdfast.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.holdfast.Finding;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockInfo;
import dev.holdfast.StoreStatus;
import dev.holdfast.engine.Wire.Call;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.Request;
import dev.holdfast.spi.Request.Action;
import dev.holdfast.store.RegisteredClient;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class InspectionTest extends TwoClientTest {
    @Test
    void inspectShowsWhoHoldsAndWhoWaits() {
        Hold hold = take(client.lock("x").label("mine"));
        addWaiter(rival.readWriteLock("x").read());
        LockInfo info = rival.inspect("x").orElseThrow();
        assertThat(Stream.concat(info.holders().stream(), info.waiters().stream()))
                .extracting(LockInfo.Claimant::mode, LockInfo.Claimant::token, LockInfo.Claimant::label)
                .containsExactly(tuple("exclusive", hold.token(), "mine"), tuple("shared", 0L, ""));
        LockInfo.Claimant holder = info.holders().get(0);
        assertThat(holder.pid()).isEqualTo(ProcessHandle.current().pid());
        assertThat(holder.thread()).isEqualTo(Thread.currentThread().getName());
        assertThat(holder.since()).isAfter(Instant.EPOCH);
    }

    @Test
    void listShowsEachMatchingNameOnceOverManyPages() {
        List<String> names = IntStream.range(100, 200).mapToObj(i -> "n" + i).toList();
        names.stream()
                .map(name -> client.lock(name).acquireAsync(MINUTE))
                .toList()
                .forEach(world::finish);
        take(client.lock("other"));
        assertThat(rival.list("n")).extracting(LockInfo::name).isEqualTo(names);
        assertThat(rival.list("")).hasSize(101);
    }

    @Test
    void listAsksOnlyTheStoreThatServesAName() {
        LockClient both = builder("sim:a")
                .set("holdfast.use.pay.names", "pay:*")
                .set("holdfast.use.pay.url", "sim:b")
                .build();
        take(client.lock("pay:stray"));
        take(both.lock("pay:1"));
        take(both.lock("stock"));
        assertThat(both.list("")).extracting(LockInfo::name).containsExactly("pay:1", "stock");
        world.switchedOff.add("b");
        assertThat(both.list("s")).hasSize(1);
    }

    @Test
    void forceReleaseOfOnePermitSparesItsNeighbours() {
        Hold first = take(client.semaphore("s", 2));
        Hold second = take(client.semaphore("s", 2));
        assertThat(rival.forceRelease("s", first.token() + 1)).isFalse();
        assertThat(rival.forceRelease("s", second.token())).isTrue();
        assertThat(List.of(first.isValid(), second.isValid())).containsExactly(true, false);
    }

    @Test
    void forceReleaseKnowsEveryTokenOfAGrantAndNoWaiters() {
        Hold hold = take(client.lock("x"));
        CompletableFuture<Hold> waiting = queue(rival.lock("x"));
        assertThat(rival.forceRelease("x", 0)).isFalse();
        assertThat(rival.forceRelease("x", hold.token() + 255)).isTrue();
        assertThat(world.finish(waiting).isValid()).isTrue();
        assertThat(world.now()).isLessThan(LEASE / 4);
    }

    @Test
    void forceReleaseStartsAgainIfTheStoreForgetsIt() {
        Hold hold = take(client.lock("x"));
        String before = control("a").encode();
        world.after(100 * MS, () -> setControl("a", before));
        assertThat(rival.forceRelease("x", hold.token())).isTrue();
        assertThatThrownBy(hold::ensureValid).hasMessageContaining("force-released");
    }

    @Test
    void aRemovedGrantsReleaseCoversEveryTokenThatItMayHaveUsed() {
        World.Machine stuck = world.new Machine();
        Hold paused = take(stuck.builder("sim:a").build().lock("z"));
        List<Claim> kept = List.of(stored("z").get(0).claim());
        stuck.dead = true;
        world.after(LEASE / 2, () -> direct("a").renew(kept).join());
        assertThat(client.forceRelease("z", paused.token())).isTrue();
        assertThat(wire.sent(Action.RELEASE)).extracting(Request::lastToken).containsExactly(paused.token() + 255);
    }

    @Test
    void statusCountsHoldsAndWaiters() {
        take(client.lock("x"));
        world.runFor(1_000 * MS);
        take(client.lock("z"));
        addWaiter(client.lock("x"));
        StoreStatus status = client.status().get(0);
        assertThat(List.of(status.holders(), status.waiters())).containsExactly(2, 1);
        assertThat(status.oldestHold()).isBetween(Duration.ofMillis(1_020), Duration.ofMillis(1_030));
        assertThat(status.available()).isTrue();
    }

    private static List<String> problems(Map<String, List<Finding>> findings) {
        return findings.values().stream()
                .flatMap(List::stream)
                .filter(finding -> finding.level() != Finding.Level.OK)
                .map(finding -> finding.level() + " " + finding.subject())
                .toList();
    }

    @Test
    void diagnosisNamesWhatIsWrong() {
        assertThat(client.diagnose().get("default"))
                .extracting(Finding::subject)
                .containsExactly("reach", "names", "round trip", "lease", "privileges");
        LockClient.Builder split = builder("sim:a").namespace("shop").set("holdfast.use.pay.names", "payment:*");
        assertThat(split.diagnose().get("default"))
                .contains(Finding.ok("names", "'*' except 'payment:*' in the namespace shop"));
        assertThat(problems(client.diagnose())).isEmpty();
        assertThat(direct("a").names("", null).join().names()).containsExactly(RegisteredClient.LIST);
        wire.lateReplies.put(Call.READ, 600 * MS);
        wire.refuse(Action.TRY, 1);
        assertThat(problems(client.diagnose())).containsExactly("WARNING round trip", "ERROR reach");
    }

    @Test
    void diagnosisWithNoClientFindsAMissedMigrationStep() {
        LockClient.Builder bridged = builder("sim:c").set("holdfast.migrate-to", "sim:d");
        bridged.build();
        assertThat(problems(builder("sim:d").diagnose())).containsExactly("ERROR configuration");
        assertThat(problems(builder("sim:c").diagnose())).isEmpty();
        world.switchedOff.add("d");
        wire.fail(Call.OPEN);
        assertThat(problems(machine.builder("sim:a").diagnose())).containsExactly("ERROR reach");
        assertThat(problems(builder("sim:c").set("holdfast.migrate-to", "sim:d").diagnose()))
                .containsExactly("ERROR reach");
    }

    @Test
    void aClaimThatStatesNoLeaseIsNotForcedOutSinceItsHolderCouldBeValid() {
        Claim claim = new Claim(Name.of("x"), "other.1", Mode.EXCLUSIVE, "host=h&pid=1&lease=0");
        direct("a").apply(List.of(new Request(Action.TRY, claim, 0))).join();
        assertThat(client.forceRelease("x", stored("x").get(0).token())).isFalse();
    }
}
