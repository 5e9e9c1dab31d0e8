package dev.holdfast.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.LockClient;
import dev.holdfast.client.ClientBuilder;
import dev.holdfast.config.Backends;
import dev.holdfast.mem.MemSpace;
import dev.holdfast.runtime.Futures;
import dev.holdfast.runtime.Scheduler;
import dev.holdfast.spi.Outcome;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;

/** Simulated time on one thread. A blocking call runs everyone else's events until it may return. */
final class World {
    static final long MS = 1_000_000;
    private static final long LONGEST_WAIT = 600_000 * MS;

    private record Event(long at, long order, Machine machine, Runnable task) {}

    final Random random;
    final Set<String> switchedOff = new HashSet<>();
    private final PriorityQueue<Event> events =
            new PriorityQueue<>(Comparator.comparingLong(Event::at).thenComparingLong(Event::order));
    private final Machine outside = new Machine();
    private final Map<String, MemSpace> spaces = new HashMap<>();

    /** The clock wraps during a run, as {@code nanoTime} may. */
    private final long origin = Long.MAX_VALUE - 300 * MS;

    private long now;
    private long order;

    /** The share of messages that are lost, repeated or held up. */
    double faultRate;

    World(long seed) {
        random = new Random(seed);
    }

    long now() {
        return now;
    }

    MemSpace space(String name) {
        return spaces.computeIfAbsent(name, key -> emptySpace(0));
    }

    /** Puts an empty store at a space's address. */
    void replace(String name, long firstToken) {
        spaces.put(name, emptySpace(firstToken));
    }

    private static MemSpace emptySpace(long firstToken) {
        return new MemSpace(
                last -> Math.max(firstToken, Outcome.Granted.tokenOf(last / Outcome.Granted.tokenOf(1) + 1)));
    }

    void after(long delay, Runnable task) {
        outside.schedule(delay, task);
    }

    void runFor(long nanos) {
        outside.sleep(nanos);
    }

    <T> T finish(CompletableFuture<T> future) {
        assertThat(outside.await(future, 60_000 * MS)).as("the future ends").isTrue();
        return Futures.result(future);
    }

    /** What a machine can be made to fail at. */
    enum Step {
        SCHEDULE,
        EXECUTE,
        CALLBACK,
        AWAIT
    }

    /** One process, which can be paused, cut off and killed. */
    final class Machine implements Scheduler {
        long pausedUntil;
        long cutUntil;
        boolean dead;
        boolean deaf;

        /** Whether requests for names that start with "y" fail. */
        boolean shardIsDown;

        /** Whether what a caller submits waits for the engine thread to wake. Otherwise it runs at once. */
        boolean engineIsSlow;

        /** How many batches it has sent. */
        int batches;

        /** How many of its timers have neither run nor been cancelled. */
        int timers;

        /** Whether its threads were ended. */
        boolean closed;

        /** Errors that the next such step throws. */
        final Map<Step, Error> errors = new EnumMap<>(Step.class);

        /** If it is not negative, only a timer with this delay throws. */
        long failingDelay = -1;

        private final Map<String, Wire> wires = new HashMap<>();

        private void begin(Step step) {
            if (errors.containsKey(step)) {
                throw errors.remove(step);
            }
        }

        Wire wire(String space) {
            return wires.computeIfAbsent(space, key -> new Wire());
        }

        LockClient.Builder builder(String url) {
            return new ClientBuilder(new Backends(List.of(new SimBackend(World.this, this))), () -> this).url(url);
        }

        @Override
        public long nanoTime() {
            return origin + now;
        }

        @Override
        public Runnable schedule(long delayNanos, Runnable task) {
            if (failingDelay < 0 || failingDelay == delayNanos) {
                begin(Step.SCHEDULE);
            }
            AtomicBoolean over = new AtomicBoolean();
            timers++;
            Runnable end = () -> timers -= over.getAndSet(true) ? 0 : 1;
            post(delayNanos, () -> {
                if (!over.get() && !closed) {
                    end.run();
                    task.run();
                }
            });
            return end;
        }

        @Override
        public void execute(Runnable task) {
            begin(Step.EXECUTE);
            if (!closed && (engineIsSlow || (faultRate > 0 && random.nextBoolean()))) {
                post(random.nextInt(50_000), task);
            } else {
                task.run();
            }
        }

        @Override
        public void callback(Runnable task) {
            begin(Step.CALLBACK);
            post(random.nextInt(50_000), task);
        }

        void post(long delay, Runnable task) {
            events.add(new Event(now + Math.max(0, delay), order++, this, task));
        }

        @Override
        public boolean await(CompletableFuture<?> future, long nanos) {
            begin(Step.AWAIT);
            long until = now + Math.min(nanos, LONGEST_WAIT);
            while (!future.isDone() && !events.isEmpty() && events.element().at() <= until) {
                Event event = events.remove();
                now = Math.max(now, event.at());
                Machine machine = event.machine();
                if (machine.pausedUntil > now) {
                    machine.post(machine.pausedUntil - now, event.task());
                } else if (!machine.dead) {
                    event.task().run();
                }
            }
            if (!future.isDone()) {
                assertThat(nanos).as("a wait that nothing ends").isLessThan(LONGEST_WAIT);
                now = Math.max(now, until);
            }
            return future.isDone();
        }

        @Override
        public void spinUntil(BooleanSupplier condition, long nanos) {}

        @Override
        public long random() {
            return random.nextLong();
        }

        @Override
        public void close() {
            closed = true;
        }
    }
}
