package dev.holdfast.testbed;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockConfigException;
import dev.holdfast.LockException;
import dev.holdfast.LockLostException;
import dev.holdfast.tck.FaultProxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** What etcd and ZooKeeper both do when their addresses lead to more than one cluster, and with short periods. */
public abstract class ConsensusStoreContract {
    private static final Duration LEASE = Duration.ofSeconds(6);
    private static final Duration PATIENCE = Duration.ofSeconds(90);

    private final String namespace = "n" + UUID.randomUUID().toString().substring(0, 8);
    private final List<AutoCloseable> opened = new ArrayList<>();

    /** For a subclass. */
    protected ConsensusStoreContract() {}

    /** Returns a server that all the tests share. */
    protected abstract SingleServer first();

    /** Returns another, which has nothing to do with the first. */
    protected abstract SingleServer second();

    /** Starts a server that one test may kill. */
    protected abstract SingleServer startServer();

    @AfterEach
    void closeAll() throws Exception {
        for (AutoCloseable each : opened.reversed()) {
            each.close();
        }
    }

    @Test
    @Execution(ExecutionMode.CONCURRENT)
    void urlOfTwoClustersIsRefused() {
        assertThatThrownBy(() -> connect(first().address(), second().address()))
                .isInstanceOf(LockConfigException.class)
                .hasMessageContainingAll("not one cluster", first().address(), second().address());
    }

    @Test
    @Execution(ExecutionMode.CONCURRENT)
    void holdersInTwoClustersBothLoseOnceTheOtherClusterAnswers() {
        FaultProxy toFirst = proxy(first());
        FaultProxy toSecond = proxy(second());
        toFirst.refuse();
        toSecond.refuse();
        LockClient client = connect(first().address(), toSecond.endpoint());
        Hold inFirst = take(client);
        Hold inSecond = take(connect(toFirst.endpoint(), second().address()));

        toFirst.heal();
        toSecond.heal();

        await("both holds are lost", () -> !inFirst.isValid() && !inSecond.isValid());
        await("the URL is refused", () -> attempt(client).contains("not one cluster"));
        toSecond.refuse();
        await("the client locks again", () -> attempt(client).equals("granted"));
    }

    @Test
    @Execution(ExecutionMode.CONCURRENT)
    @Tag("long")
    void clusterThatAnswersOnlyDuringAnOutageNeverGrants() {
        raiseTokensOfSecond();
        FaultProxy toFirst = proxy(first());
        FaultProxy toSecond = proxy(second());
        toSecond.refuse();
        LockClient rival = connect(toFirst.endpoint(), toSecond.endpoint());
        Hold hold = take(connect(first().address()));

        toFirst.refuse();
        toSecond.heal();

        throughout(
                LEASE.multipliedBy(4),
                "the rival is refused",
                () -> !attempt(rival).equals("granted") || !hold.isValid());
        assertThat(attempt(rival)).contains("not one cluster");
    }

    @Test
    @Execution(ExecutionMode.CONCURRENT)
    void holderLosesFirstWhenTheAddressMovesAndItsConnectionStaysOpen() {
        raiseTokensOfSecond();
        FaultProxy ofHolder = proxy(first());
        FaultProxy ofRival = proxy(first());
        LockClient holder = connect(ofHolder.endpoint());
        LockClient rival = connect(ofRival.endpoint());
        Hold hold = take(holder);

        ofHolder.moveTo(second().address());
        ofRival.moveTo(second().address());
        ofRival.reset();

        await("the rival is granted", () -> attempt(rival).equals("granted"));
        assertThat(hold.isValid()).as("the old hold is valid").isFalse();
        assertThatThrownBy(hold::close).isInstanceOf(LockLostException.class);
        take(connect(second().address()));
        await("the old holder is in the new cluster", () -> attempt(holder).equals("busy"));
    }

    @Test
    @Execution(ExecutionMode.CONCURRENT)
    @Tag("long")
    void holderLosesFirstWhenTheServerIsKilledAndTheAddressMoves() {
        raiseTokensOfSecond();
        SingleServer doomed = keep(startServer());
        FaultProxy ofHolder = proxy(doomed);
        FaultProxy ofRival = proxy(doomed);
        LockClient rival = connect(ofRival.endpoint());
        Hold hold = take(connect(ofHolder.endpoint()));

        ofHolder.cut();
        ofRival.moveTo(second().address());
        doomed.leader().kill();

        await("the rival is granted", () -> attempt(rival).equals("granted"));
        assertThat(hold.isValid()).as("the old hold is valid").isFalse();
    }

    @Test
    @Execution(ExecutionMode.CONCURRENT)
    @Tag("long")
    void holdSurvivesWhileOnlyNewDialsFail() {
        FaultProxy address = proxy(first());
        FaultProxy dead = proxy(first());
        dead.refuse();
        Hold hold = take(connect(address.endpoint()));

        address.moveTo(dead.endpoint());

        throughout(LEASE.multipliedBy(2), "the hold is valid", hold::isValid);
    }

    /** A slow server is dialled again, so this waits for two quiet leases. They can hold five dials, counting both ends. */
    @Test
    @Execution(ExecutionMode.CONCURRENT)
    @Tag("long")
    void clientOfAHealthyClusterDialsOneServerTwiceALease() {
        AtomicInteger dials = new AtomicInteger();
        connect(Stream.generate(() -> keep(Relay.to(first().address(), dials::incrementAndGet)))
                .limit(3)
                .map(Relay::endpoint)
                .toArray(String[]::new));
        List<Integer> counts = new ArrayList<>();
        do {
            dials.set(0);
            Unchecked.run(() -> Thread.sleep(LEASE.multipliedBy(2)));
            counts.add(dials.get());
        } while (counts.getLast() > 5 && counts.size() < 5);
        assertThat(counts.getLast())
                .as("the last of %s dials in two leases", counts)
                .isBetween(1, 5);
    }

    @Test
    @Execution(ExecutionMode.CONCURRENT)
    @Tag("long")
    void jobThatFiresEverySecondWithAPeriodOfHalfASecondRunsAtEveryTick() throws Exception {
        assertEveryTickRuns(Duration.ofMillis(500));
    }

    @Test
    @Execution(ExecutionMode.CONCURRENT)
    @Tag("long")
    void jobThatFiresEveryFiveSecondsWithAPeriodOfFourAndAHalfRunsAtEveryTick() throws Exception {
        assertEveryTickRuns(Duration.ofMillis(4500));
    }

    /** A trigger comes a little less than the interval after the last run's record, and a slow machine only delays it. */
    private void assertEveryTickRuns(Duration period) throws Exception {
        List<LockClient> nodes = List.of(connect(first().address()), connect(first().address()));
        List<Boolean> ran = new ArrayList<>();
        for (int tick = 0; tick < 6; tick++) {
            ran.add(nodes.get(tick % 2).runOnce("job", period).run(Hold::ensureValid));
            Thread.sleep(period.plusMillis(450));
        }
        assertThat(ran).containsOnly(true);
    }

    /** Otherwise a client would refuse the second cluster for its low tokens alone. */
    private void raiseTokensOfSecond() {
        builder(second().address()).raiseTokens("default", 1_000_000_000_000L);
    }

    private LockClient.Builder builder(String... endpoints) {
        return LockClient.builder()
                .url(first().url().replace(first().address(), String.join(",", endpoints)))
                .namespace(namespace)
                .lease(LEASE)
                .set("holdfast.timeout", "5s")
                .set("holdfast.close-wait", "0s");
    }

    private LockClient connect(String... endpoints) {
        return keep(builder(endpoints).build());
    }

    private FaultProxy proxy(SingleServer server) {
        return keep(FaultProxy.to(server.address()));
    }

    private <T extends AutoCloseable> T keep(T resource) {
        opened.add(resource);
        return resource;
    }

    private static Hold take(LockClient client) {
        return client.lock("stock").acquireAsync(PATIENCE).join();
    }

    /** Tries the lock, and says "granted", "busy" or why it failed. */
    private static String attempt(LockClient client) {
        try {
            var hold = client.lock("stock").tryAcquire();
            hold.ifPresent(Hold::close);
            return hold.isPresent() ? "granted" : "busy";
        } catch (LockException e) {
            return String.valueOf(e.getMessage());
        }
    }

    private static void await(String what, BooleanSupplier condition) {
        long start = System.nanoTime();
        while (!condition.getAsBoolean()) {
            assertThat(Duration.ofNanos(System.nanoTime() - start))
                    .as("time until %s", what)
                    .isLessThan(PATIENCE);
            Unchecked.run(() -> Thread.sleep(50));
        }
    }

    private static void throughout(Duration time, String what, BooleanSupplier condition) {
        long start = System.nanoTime();
        while (System.nanoTime() - start < time.toNanos()) {
            assertThat(condition.getAsBoolean()).as(what).isTrue();
            Unchecked.run(() -> Thread.sleep(50));
        }
    }
}
