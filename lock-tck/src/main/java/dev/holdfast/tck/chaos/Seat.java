package dev.holdfast.tck.chaos;

import dev.holdfast.tck.ChildJvm;
import dev.holdfast.tck.FaultProxy;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One worker's place in a chaos run: its proxies, and whichever process sits behind them now. */
public final class Seat implements AutoCloseable {
    static final Fault KILL = new Fault("kill client", 0, (seat, random) -> {
        seat.worker().kill();
        return () -> seat.fill(random.nextLong());
    });

    /** Only the first seat has a false clock, because that costs a JVM much of its processor time. */
    static final List<Fault> CLOCK_FAULTS = List.of(
            new Fault("skew clock", 0, (seat, random) -> {
                seat.worker().jvm().setClockOffset(Duration.ofSeconds(random.nextInt(-600, 600)));
                return () -> {};
            }),
            new Fault("jump clock", 1, (seat, random) -> {
                ChildJvm jvm = seat.worker().jvm();
                jvm.setClockOffset(Duration.ofHours(random.nextBoolean() ? 13 : -13));
                return () -> jvm.setClockOffset(Duration.ZERO);
            }));

    /** The other faults that touch one client alone. */
    static final List<Fault> FAULTS = List.of(
            new Fault("pause client", 0, (seat, random) -> {
                seat.worker().jvm().pause();
                return seat.worker().jvm()::resume;
            }),
            network("partition", FaultProxy::cut),
            network("cut requests", FaultProxy::cutRequests),
            network("cut replies", FaultProxy::cutReplies),
            network("drop replies", FaultProxy::dropReplies),
            network("delay", proxy -> proxy.delay(Duration.ofMillis(150))),
            network("reset", FaultProxy::reset));

    private final History history;
    private final boolean falseClock;
    private final List<FaultProxy> proxies;
    private final Map<String, String> keys;
    private volatile @Nullable Worker worker;

    Seat(Target target, History history, boolean falseClock) {
        this.falseClock = falseClock;
        this.history = history;
        this.proxies = target.endpoints().stream().map(FaultProxy::to).toList();
        this.keys = target.keysThrough(
                proxies.stream().collect(Collectors.toMap(FaultProxy::target, FaultProxy::endpoint)));
    }

    private static Fault network(String name, Consumer<FaultProxy> harm) {
        return new Fault(name, 0, (seat, random) -> seat.harm(proxy -> true, harm));
    }

    /** Cuts the worker off from every endpoint but these, and returns what heals that. */
    public AutoCloseable cutAllBut(Collection<String> endpoints) {
        return harm(proxy -> !endpoints.contains(proxy.target()), FaultProxy::cut);
    }

    /** Resets the worker's open connections, so that it dials again. */
    public void resetConnections() {
        proxies.forEach(FaultProxy::reset);
    }

    /** What all the workers of the run have done so far. */
    public History history() {
        return history;
    }

    private AutoCloseable harm(Predicate<FaultProxy> which, Consumer<FaultProxy> harm) {
        proxies.stream().filter(which).forEach(harm);
        return () -> proxies.forEach(FaultProxy::heal);
    }

    Worker worker() {
        return Objects.requireNonNull(worker);
    }

    void fill(long seed) throws InterruptedException {
        Worker old = worker;
        worker = Worker.start(history, keys, seed, falseClock);
        if (old != null) {
            old.close();
        }
    }

    @Override
    public void close() {
        if (worker != null) {
            worker.close();
        }
        proxies.forEach(FaultProxy::close);
    }
}
