package dev.holdfast.tck.chaos;

import dev.holdfast.Capability;
import dev.holdfast.DistributedLock;
import dev.holdfast.Election;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockLostException;
import dev.holdfast.LockTimeoutException;
import dev.holdfast.LockUnavailableException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Threads that keep using every kind of lock and every recipe of one client, lightly, and record what they see. Some
 * holds last for more than a lease with a rival waiting, so that a fault finds one to break.
 */
public final class Workload implements AutoCloseable {
    private static final String EXCLUSIVE = "exclusive";

    private final LockClient client;
    private final String worker;
    private final Duration lease;
    private final Consumer<Event> history;
    private final AtomicLong ids = new AtomicLong();
    private final List<Thread> threads = new ArrayList<>();
    private volatile boolean stopping;

    private Workload(LockClient client, String worker, Consumer<Event> history) {
        this.client = client;
        this.worker = worker;
        this.lease = client.status().get(0).lease();
        this.history = history;
    }

    /** Starts the threads. The name {@code worker} must be unique in the history. */
    public static Workload start(LockClient client, String worker, long seed, Consumer<Event> history) {
        Workload load = new Workload(client, worker, history);
        List<Job> jobs = new ArrayList<>(List.of(
                random -> load.hold(client.lock("lock"), EXCLUSIVE, random),
                random -> load.burst(client.lock("lock"), random),
                random -> load.holdLong(client.lock("long"), random),
                random -> load.hold(client.readWriteLock("read-write").read(), "shared", random),
                random -> load.hold(client.readWriteLock("read-write").write(), EXCLUSIVE, random),
                random -> load.hold(client.lockAll(List.of("multi", "stripe#" + random.nextInt(2))), EXCLUSIVE, random),
                random -> load.hold(client.striped("stripe", 2).any(), EXCLUSIVE, random),
                load::runOnce,
                load::load,
                load::lead));
        Set<Capability> capabilities = client.status().get(0).backend().capabilities();
        if (capabilities.contains(Capability.FAIR)) {
            jobs.add(random -> load.hold(client.fairLock("fair"), EXCLUSIVE, random));
        }
        if (capabilities.contains(Capability.SEMAPHORE)) {
            jobs.add(random -> load.hold(client.semaphore("semaphore", 2), "permit/2", random));
        }
        history.accept(Event.now(Event.Type.STARTED, worker, ""));
        Random seeds = new Random(seed);
        for (Job job : jobs) {
            Random random = new Random(seeds.nextLong());
            Thread thread = new Thread(() -> load.repeat(job, random), worker);
            thread.setDaemon(true);
            load.threads.add(thread);
            thread.start();
        }
        return load;
    }

    /** Ends the threads and their holds. The client stays open. */
    @Override
    public void close() {
        stopping = true;
        threads.forEach(Thread::interrupt);
        try {
            for (Thread thread : threads) {
                thread.join();
            }
            history.accept(Event.now(Event.Type.IDLE, worker, ""));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void repeat(Job job, Random random) {
        while (!stopping) {
            try {
                TimeUnit.NANOSECONDS.sleep(leases(0.3 * random.nextDouble()).toNanos());
                job.run(random);
            } catch (Exception e) {
                Throwable cause = e instanceof CompletionException && e.getCause() != null ? e.getCause() : e;
                if (!(cause instanceof LockTimeoutException
                        || cause instanceof LockUnavailableException
                        || cause instanceof LockLostException
                        || (stopping && cause instanceof InterruptedException))) {
                    history.accept(
                            Event.now(Event.Type.ERROR, worker, cause + " " + Arrays.toString(cause.getStackTrace())));
                }
            }
        }
    }

    private void hold(DistributedLock lock, String mode, Random random) throws InterruptedException {
        Duration wait = random.nextInt(4) == 0 ? Duration.ZERO : leases(2 * random.nextDouble());
        String id = ask();
        lock.call(wait, hold -> use(id, hold, mode, brief(random)));
    }

    private void holdLong(DistributedLock lock, Random random) throws InterruptedException {
        String id = ask();
        lock.call(leases(20), hold -> use(id, hold, EXCLUSIVE, leases(1 + 2 * random.nextDouble())));
    }

    /** Several asynchronous callers at once, which pass the grant on; one of them gives up. */
    private void burst(DistributedLock lock, Random random) {
        List<CompletableFuture<Boolean>> calls = Stream.generate(this::ask)
                .limit(4)
                .map(id -> lock.callAsync(
                        leases(1), hold -> CompletableFuture.completedFuture(use(id, hold, EXCLUSIVE, Duration.ZERO))))
                .collect(Collectors.toCollection(ArrayList::new));
        calls.remove(random.nextInt(calls.size())).cancel(false);
        CompletableFuture.allOf(calls.toArray(CompletableFuture<?>[]::new)).join();
    }

    private void runOnce(Random random) {
        Duration period = leases(0.5);
        String id = ask();
        client.runOnce("job", period).run(hold -> use(id, hold, "once/" + period.toMillis(), brief(random)));
    }

    private void load(Random random) throws InterruptedException {
        String id = ask();
        client.singleFlight("cache").get(leases(1), Optional::empty, hold -> use(id, hold, EXCLUSIVE, brief(random)));
    }

    private void lead(Random random) throws InterruptedException {
        String id = ask();
        try (Election election = client.elect("leader", worker, new Quiet())) {
            election.awaitTerm(leases(20)).ifPresent(term -> use(id, term, EXCLUSIVE, leases(3 * random.nextDouble())));
        }
    }

    private String ask() {
        String id = worker + "-" + ids.incrementAndGet();
        note(System.nanoTime(), Event.Type.ASKED, id);
        return id;
    }

    private boolean use(String id, Hold hold, String mode, Duration length) {
        long granted = System.nanoTime();
        hold.tokens()
                .forEach((name, token) ->
                        history.accept(new Event(granted, Event.Type.GRANTED, worker, id, name, mode, token)));
        for (long now = System.nanoTime(); hold.isValid(); now = System.nanoTime()) {
            note(now, Event.Type.VALID, id);
            if (stopping || now - granted >= length.toNanos()) {
                break;
            }
            LockSupport.parkNanos(lease.toNanos() / 80);
        }
        note(System.nanoTime(), Event.Type.WROTE, id);
        note(System.nanoTime(), Event.Type.CLOSED, id);
        return true;
    }

    private void note(long time, Event.Type type, String id) {
        history.accept(new Event(time, type, worker, id, "", "", 0));
    }

    private Duration brief(Random random) {
        return leases(0.15 * random.nextDouble());
    }

    private Duration leases(double count) {
        return Duration.ofNanos((long) (lease.toNanos() * count));
    }

    private interface Job {
        void run(Random random) throws InterruptedException;
    }

    private static final class Quiet implements Election.Listener {
        @Override
        public void elected(Hold term) {}

        @Override
        public void revoked() {}
    }
}
