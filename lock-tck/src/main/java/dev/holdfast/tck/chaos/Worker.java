package dev.holdfast.tck.chaos;

import dev.holdfast.LockClient;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.tck.ChildJvm;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** A child JVM that runs the {@link Workload} and adds its events to a history. */
public final class Worker implements AutoCloseable {
    private static final AtomicInteger COUNT = new AtomicInteger();
    private static final Duration PATIENCE = Duration.ofMinutes(2);
    private static final int CONNECT_ATTEMPTS = 5;

    private final String name = "w" + COUNT.incrementAndGet();
    private final long launched = System.nanoTime();
    private final History history;
    private final ChildJvm jvm;
    private final Thread reader = new Thread(this::read, "chaos-" + name);
    private volatile boolean ending;

    private Worker(History history, Map<String, String> keys, long seed, boolean falseClock) {
        Map<String, String> all = new LinkedHashMap<>(keys);
        all.put(WorkerMain.NAME, name);
        all.put(WorkerMain.SEED, Long.toString(seed));
        this.history = history;
        this.jvm = ChildJvm.start(WorkerMain.class, all, List.of(), falseClock);
        reader.setDaemon(true);
        reader.start();
    }

    /**
     * Starts a worker, and returns when it is connected.
     *
     * @param keys its client's configuration, such as {@code holdfast.url}
     * @param falseClock whether its {@link ChildJvm#setClockOffset} is to have an effect
     * @throws IllegalStateException with the worker's log, if it cannot connect
     */
    public static Worker start(History history, Map<String, String> keys, long seed, boolean falseClock)
            throws InterruptedException {
        Worker worker = new Worker(history, keys, seed, falseClock);
        try {
            // The event's time must follow the launch, which also shows that both JVMs read one monotonic clock.
            worker.await("start", () -> history.has(worker.name, Event.Type.STARTED, worker.launched));
            return worker;
        } catch (RuntimeException | InterruptedException e) {
            worker.close();
            throw e;
        }
    }

    /** A store may still be recovering from the last fault when a worker starts. */
    static LockClient connect(Map<String, String> keys) {
        LockClient.Builder builder = LockClient.builder();
        keys.forEach(builder::set);
        for (int attempt = 1; ; attempt++) {
            try {
                return builder.build();
            } catch (LockUnavailableException e) {
                if (attempt == CONNECT_ATTEMPTS) {
                    throw e;
                }
                LockSupport.parkNanos(TimeUnit.SECONDS.toNanos(1));
            }
        }
    }

    /** Its name in the history. */
    public String name() {
        return name;
    }

    /** Its process, to pause or to give a false clock. */
    public ChildJvm jvm() {
        return jvm;
    }

    /** Waits until it has been granted a lock from now on. */
    public void awaitGrant() throws InterruptedException {
        long now = System.nanoTime();
        await("get a lock", () -> history.grantedSince(name, now));
    }

    /** Has it stop asking and close its holds, while its client stays connected. Call it at most once. */
    public void rest() throws InterruptedException {
        jvm.send("rest");
        await("close its holds", () -> history.has(name, Event.Type.IDLE, launched));
    }

    /** Has it close its holds and its client, as in a deploy, and waits until it has ended. */
    public void stop() throws InterruptedException {
        ending = true;
        jvm.send("rest\nexit");
        await("end", () -> !reader.isAlive());
    }

    /** Ends it as a crash would. */
    public void kill() {
        ending = true;
        jvm.kill();
        history.add(Event.now(Event.Type.KILLED, name, ""));
    }

    /** Kills it if it still runs, and deletes its files. */
    @Override
    public void close() {
        if (jvm.isAlive()) {
            kill();
        }
        jvm.close();
    }

    private void await(String what, BooleanSupplier done) throws InterruptedException {
        long start = System.nanoTime();
        for (boolean alive = reader.isAlive(); !done.getAsBoolean(); alive = reader.isAlive()) {
            if (!alive || System.nanoTime() - start > PATIENCE.toNanos()) {
                throw new IllegalStateException("Worker " + name + " did not " + what + ":\n" + jvm.log());
            }
            Thread.sleep(50);
        }
    }

    private void read() {
        try {
            // The JVM itself may print here too.
            jvm.output()
                    .lines()
                    .filter(line -> line.contains("\t" + name + "\t"))
                    .map(Event::parse)
                    .forEach(history::add);
        } catch (UncheckedIOException closed) {
            // The process has ended.
        }
        if (!ending && history.has(name, Event.Type.STARTED, launched)) {
            history.add(Event.now(Event.Type.ERROR, name, "ended by itself: " + jvm.log()));
        }
    }
}
