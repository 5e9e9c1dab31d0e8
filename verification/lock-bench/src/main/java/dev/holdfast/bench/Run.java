package dev.holdfast.bench;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.HdrHistogram.AtomicHistogram;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/** One run of a load: threads that acquire, hold and release in a closed loop, first unmeasured and then measured. */
final class Run {
    /**
     * What a run measured.
     *
     * @param rate cycles that ended in the measured time, per second
     * @param cycles how many of them each client made
     * @param waits in nanoseconds, of every acquire that was still going on when the measured time began, or later
     * @param allCycles measured or not
     */
    record Sample(double rate, List<Long> cycles, Histogram waits, long allCycles) {}

    /** A lock threw, hung, or let in two holders. */
    static final class Failure extends Exception {
        private static final long serialVersionUID = 1;

        Failure(String message, @Nullable Throwable cause) {
            super(message, cause);
        }
    }

    private static final Duration DRAIN = Duration.ofMinutes(2);
    private static final long SPIN_BELOW_NANOS = 100_000;

    private final Load load;
    private final List<Client> clients;
    private final Names names;
    private final Histogram waits = new AtomicHistogram(Duration.ofHours(1).toNanos(), 2);
    private final AtomicLongArray cycles;
    private final AtomicLong allCycles = new AtomicLong();
    private final AtomicReference<@Nullable Failure> failure = new AtomicReference<>();
    private final CountDownLatch go = new CountDownLatch(1);
    // Written before "go" opens.
    private long from;
    private long until;

    Run(Load load, List<Client> clients) {
        this.load = load;
        this.clients = clients;
        this.names = new Names(load.names);
        this.cycles = new AtomicLongArray(clients.size());
    }

    /** As {@link #measure}, while {@code rival} holds the load's one name. */
    Sample measureAgainst(Client rival, int threadsEach, Duration length) throws Exception {
        Names.Draw draw = names.draw(new SplittableRandom(0));
        try (AutoCloseable _ = rival.locker(Kind.EXCLUSIVE).acquire(draw.names())) {
            names.enter(draw, Kind.EXCLUSIVE);
            return measure(threadsEach, length);
        }
    }

    /** Runs for a fifth of {@code length} to let queues form, then measures, then lets the last acquires end. */
    Sample measure(int threadsEach, Duration length) throws Exception {
        ThreadFactory factory = load.isVirtual() ? Thread.ofVirtual().factory() : Thread::new;
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < clients.size() * threadsEach; i++) {
            int seed = i;
            Thread thread = factory.newThread(() -> work(seed % clients.size(), new SplittableRandom(seed)));
            thread.setDaemon(true);
            thread.start();
            threads.add(thread);
        }
        from = System.nanoTime() + length.toNanos() / 5;
        until = from + length.toNanos();
        go.countDown();
        for (Thread thread : threads) {
            TimeUnit.NANOSECONDS.timedJoin(thread, until + DRAIN.toNanos() - System.nanoTime());
        }
        if (threads.stream().anyMatch(Thread::isAlive)) {
            fail("still waiting " + DRAIN.toSeconds() + " s after the run", null);
            threads.forEach(Thread::interrupt);
        }
        Failure first = failure.get();
        if (first != null) {
            throw first;
        }
        List<Long> each =
                IntStream.range(0, clients.size()).mapToObj(cycles::get).toList();
        double rate = each.stream().mapToLong(Long::longValue).sum() * 1e9 / length.toNanos();
        return new Sample(rate, each, waits, allCycles.get());
    }

    private void work(int client, SplittableRandom random) {
        long measured = 0;
        long all = 0;
        try {
            go.await();
            for (long now = System.nanoTime(); now - until < 0 && failure.get() == null; ) {
                int count = cycle(clients.get(client), random);
                now = System.nanoTime();
                all += count;
                measured += now - from >= 0 && now - until < 0 ? count : 0;
            }
        } catch (Exception | LinkageError e) {
            fail(e.toString(), e);
        }
        cycles.addAndGet(client, measured);
        allCycles.addAndGet(all);
    }

    /** Returns how many cycles that counts as. */
    private int cycle(Client client, SplittableRandom random) throws Exception {
        Kind kind = load.nextKind(random);
        Names.Draw draw = names.draw(random);
        long asked = System.nanoTime();
        long answered;
        try (AutoCloseable held = client.locker(kind).acquire(draw.names())) {
            answered = System.nanoTime();
            if (held != null) {
                if (!names.enter(draw, kind)) {
                    fail("EXCLUSION BROKEN: conflicting holders at once", null);
                }
                hold(load.hold);
                names.leave(draw, kind);
            }
        }
        if (answered - from >= 0) {
            waits.recordValue(answered - asked);
        }
        return kind == Kind.ASYNC ? draw.names().size() : 1;
    }

    static void hold(Duration time) {
        long left = time.toNanos();
        for (long end = System.nanoTime() + left; left > 0; left = end - System.nanoTime()) {
            if (left >= SPIN_BELOW_NANOS) {
                LockSupport.parkNanos(left);
            }
        }
    }

    private void fail(String message, @Nullable Throwable cause) {
        failure.compareAndSet(null, new Failure(message, cause));
    }
}
