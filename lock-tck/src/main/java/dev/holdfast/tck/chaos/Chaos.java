package dev.holdfast.tck.chaos;

import dev.holdfast.LockClient;
import dev.holdfast.LockInfo;
import dev.holdfast.LockUnavailableException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Runs three workers against one store, under a seeded schedule of faults, and checks their history. */
public final class Chaos {
    private static final int SEATS = 3;

    /** What a loaded machine may add to the bound on a dead worker's claims. */
    private static final Duration SLACK = Duration.ofSeconds(2);

    /** Room for an election, a restart grace, and a client library's back-off, one after the other. */
    private static final Duration RECOVERY = Duration.ofSeconds(30);

    private static final long POLL_MILLIS = 250;

    private final History history = new History();
    private final List<Seat> seats = new ArrayList<>();
    private final Map<Long, String> workerByPid = new HashMap<>();
    private final LockClient observer;
    private final Duration lease;

    private Chaos(LockClient observer) {
        this.observer = observer;
        this.lease = observer.status().get(0).lease();
    }

    /**
     * What a run found.
     *
     * @param history all that happened
     * @param violations what the checker made of it
     * @param lease the lease that the store granted
     */
    public record Result(History history, List<Violation> violations, Duration lease) {}

    /** Makes faults until {@code length} has passed and there have been {@code faults}, or a worker fails to recover. */
    public static Result run(Target target, long seed, Duration length, int faults) {
        try (LockClient observer = Worker.connect(target.keys())) {
            Chaos chaos = new Chaos(observer);
            try {
                chaos.play(target, seed, length, faults);
            } catch (Exception e) {
                chaos.history.add(Event.now(Event.Type.ERROR, "", "the run stopped: " + e));
            } finally {
                chaos.seats.forEach(Seat::close);
            }
            Checker checker = new Checker(chaos.lease.plus(target.expiryStep()).plus(SLACK), RECOVERY);
            return new Result(chaos.history, checker.check(chaos.history), chaos.lease);
        }
    }

    private void play(Target target, long seed, Duration length, int faults) throws Exception {
        for (int i = 0; i < SEATS; i++) {
            seats.add(new Seat(target, history, i == 0));
            seats.get(i).fill(seed + i);
        }
        Schedule schedule = new Schedule(seed, SEATS, target.serverFaults(), target.faultsServersInEveryRound());
        long start = System.nanoTime();
        boolean healthy = recover();
        for (int made = 0; healthy && (made < faults || System.nanoTime() - start < length.toNanos()); ) {
            Schedule.Round round = schedule.next();
            play(round);
            made += round.faults().size();
            healthy = recover();
        }
        for (Seat seat : seats) {
            seat.worker().rest();
        }
        if (!await(() -> observe(worker -> true) == 0)) {
            throw new IllegalStateException("the store did not come to show no claims");
        }
    }

    private void play(Schedule.Round round) throws Exception {
        Random random = new Random(round.seed());
        List<AutoCloseable> cures = new ArrayList<>();
        for (Fault fault : round.faults()) {
            Seat seat = seats.get((round.firstSeat() + cures.size()) % SEATS);
            history.add(Event.now(Event.Type.FAULT, seat.worker().name(), fault.name()));
            cures.add(fault.action().start(seat, random));
        }
        if (round.faults().contains(Seat.KILL)) {
            String dead = seats.get(round.firstSeat()).worker().name();
            await(() -> observe(dead::equals) == 0);
        } else {
            TimeUnit.NANOSECONDS.sleep((long) (lease.toNanos() * round.leases()));
        }
        Collections.reverse(cures);
        for (AutoCloseable cure : cures) {
            cure.close();
        }
    }

    private boolean recover() throws InterruptedException {
        seats.forEach(
                seat -> workerByPid.put(seat.worker().jvm().pid(), seat.worker().name()));
        Event healed = Event.now(Event.Type.HEALED, "", "");
        history.add(healed);
        Predicate<Worker> stuck = worker -> !history.grantedSince(worker.name(), healed.time());
        boolean recovered = await(() -> seats.stream().map(Seat::worker).noneMatch(stuck));
        for (Worker worker : seats.stream().map(Seat::worker).filter(stuck).toList()) {
            history.add(Event.now(
                    Event.Type.ERROR,
                    worker.name(),
                    "did not recover, and logged: " + worker.jvm().log()));
        }
        return recovered;
    }

    /** Records the claims of some workers, and counts them; -1 if the store did not answer. */
    private int observe(Predicate<String> wanted) {
        long before = System.nanoTime();
        int count = 0;
        try {
            for (LockInfo lock : observer.list("")) {
                for (LockInfo.Claimant claimant : Stream.concat(lock.holders().stream(), lock.waiters().stream())
                        .toList()) {
                    String worker = workerByPid.getOrDefault(claimant.pid(), "unknown");
                    if (wanted.test(worker)) {
                        history.add(new Event(
                                before, Event.Type.SEEN, worker, "", lock.name(), claimant.mode(), claimant.token()));
                        count++;
                    }
                }
            }
            return count;
        } catch (LockUnavailableException e) {
            return -1;
        }
    }

    /** Waits a little longer than the checker allows, so that the history shows a failure. */
    private static boolean await(BooleanSupplier condition) throws InterruptedException {
        long start = System.nanoTime();
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - start > RECOVERY.plus(SLACK).toNanos()) {
                return false;
            }
            Thread.sleep(POLL_MILLIS);
        }
        return true;
    }
}
