package dev.holdfast.bench;

import static dev.holdfast.bench.Table.number;
import static dev.holdfast.bench.Table.time;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryType;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Measures Holdfast at one size and at ten times that size, to show that costs grow no faster than the work. */
final class Scale {
    enum Check {
        HOLDS(100_000),
        WAITERS(10_000),
        FAIR_WAITERS(10_000),
        CLIENTS(50),
        NAMES(1_000_000);

        final int fullSize;

        Check(int fullSize) {
            this.fullSize = fullSize;
        }
    }

    /** How many asynchronous calls are in flight together. */
    private static final int WAVE = 500;

    private static final int MOST_BYTES_PER_HOLD = 1024;

    private final Arena arena;
    private final Options options;
    private boolean passed = true;

    Scale(Arena arena, Options options) {
        this.arena = arena;
        this.options = options;
    }

    Table measure() {
        Table table = new Table(List.of("Check", "Size", "Result"));
        for (Check check : options.checks()) {
            for (double part : new double[] {0.1, 1}) {
                int size = Math.max(2, (int) Math.round(check.fullSize * options.size * part));
                System.err.println(arena.store.title + ": " + size + " " + Options.word(check));
                table.row(List.of(Options.word(check), number(size), measure(check, size)));
            }
        }
        return table;
    }

    boolean passed() {
        return passed;
    }

    private String measure(Check check, int size) {
        try (LockClient locks = connect()) {
            useOnce(locks, WAVE);
            return switch (check) {
                case HOLDS -> holds(locks, size);
                case WAITERS -> waiters(locks, LockClient::lock, size, 2);
                case FAIR_WAITERS -> waiters(locks, LockClient::fairLock, size, size);
                case CLIENTS -> clients(size);
                case NAMES -> names(locks, size);
            };
        } catch (Exception e) {
            passed = false;
            return "failed: " + Table.cell(e.toString());
        }
    }

    private String holds(LockClient locks, int size) throws InterruptedException {
        long heap = heap();
        long start = System.nanoTime();
        List<Hold> holds = new ArrayList<>(size);
        String refusal = "";
        while (holds.size() < size && refusal.isEmpty()) {
            for (CompletableFuture<Hold> asked : ask(locks, Math.min(WAVE, size - holds.size()))) {
                try {
                    holds.add(asked.join());
                } catch (CompletionException e) {
                    refusal = "; refused more: " + Table.cell(String.valueOf(e.getCause()));
                }
            }
        }
        double each = (double) (System.nanoTime() - start) / holds.size();
        Thread.sleep(options.lease.multipliedBy(5).toMillis());
        double bytes = (double) (heapBetweenHeartbeats() - heap) / holds.size();
        String result = "%s held for five leases; %s and %s bytes of heap each; %s threads in the JVM%s"
                .formatted(number(holds.size()), time(each), number(bytes), threads(), refusal);
        holds.forEach(Hold::ensureValid);
        join(holds.stream().map(Hold::closeAsync));
        passed &= bytes < MOST_BYTES_PER_HOLD || size < Check.HOLDS.fullSize;
        // ZooKeeper alone limits what one session may hold to less than the full size.
        passed &= refusal.isEmpty() || (arena.url.startsWith("zookeeper:") && holds.size() >= 5000);
        return result;
    }

    /** Queues the waiters of two clients behind a third's hold until the store has their claims, then times them. */
    private String waiters(LockClient one, BiFunction<LockClient, String, DistributedLock> kind, int size, int claims)
            throws InterruptedException {
        try (LockClient two = connect();
                LockClient rival = connect()) {
            String name = Names.fresh();
            Hold first = rival.lock(name).acquire(Holdfast.WAIT);
            AtomicInteger inside = new AtomicInteger();
            long heap = heap();
            List<CompletableFuture<Void>> turns = IntStream.range(0, size)
                    .mapToObj(i -> kind.apply(i % 2 == 0 ? one : two, name)
                            .acquireAsync(Holdfast.WAIT)
                            .thenCompose(hold -> {
                                if (inside.incrementAndGet() > 1) {
                                    throw new IllegalStateException("Two holders at once");
                                }
                                Run.hold(Load.HOT.hold);
                                inside.decrementAndGet();
                                return hold.closeAsync();
                            }))
                    .toList();
            do {
                Thread.sleep(options.lease.dividedBy(5).toMillis());
            } while (rival.inspect(name).orElseThrow().waiters().size() < claims
                    && turns.stream().noneMatch(CompletableFuture::isDone));
            double bytes = (double) (heap() - heap) / size;
            long requests = arena.meter.requests();
            long start = System.nanoTime();
            first.close();
            join(turns.stream());
            return "%s and %s requests for each release; %s bytes of heap for each waiter"
                    .formatted(
                            time((double) (System.nanoTime() - start) / size),
                            number((double) (arena.meter.requests() - requests) / size),
                            number(bytes));
        }
    }

    /** One thread in each client takes the fair lock, so that every release passes to another client. */
    private String clients(int size) throws Exception {
        try (Contender holdfast =
                new Contender("Holdfast", Contender.Role.HOLDFAST, () -> Holdfast.client(connect()))) {
            Run run = new Run(Load.FAIR, holdfast.clients(size));
            long requests = arena.meter.requests();
            Run.Sample sample = run.measure(1, options.length.multipliedBy(options.repeats));
            return "%s cycles/s; %s requests for each release"
                    .formatted(
                            number(sample.rate()),
                            number((double) (arena.meter.requests() - requests) / sample.allCycles()));
        }
    }

    private String names(LockClient locks, int size) {
        long entries = arena.meter.entries();
        long heap = heap();
        long start = System.nanoTime();
        useOnce(locks, size);
        double each = (double) (System.nanoTime() - start) / size;
        long left = arena.meter.entries() - entries;
        // A heartbeat may come between the two counts, and leave an entry or two of its own.
        passed &= left < 10;
        return "%s for each name; afterwards %s KB of heap and %s entries in the store more than before"
                .formatted(time(each), number((heap() - heap) / 1e3), left);
    }

    private LockClient connect() {
        return Holdfast.at(arena.url).lease(options.lease).build();
    }

    private static void useOnce(LockClient locks, int names) {
        for (int left = names; left > 0; left -= WAVE) {
            join(ask(locks, Math.min(WAVE, left)).stream().map(asked -> asked.thenCompose(Hold::closeAsync)));
        }
    }

    private static List<CompletableFuture<Hold>> ask(LockClient locks, int names) {
        return Stream.generate(() -> locks.lock(Names.fresh()).acquireAsync(Holdfast.WAIT))
                .limit(names)
                .toList();
    }

    private static void join(Stream<CompletableFuture<Void>> steps) {
        CompletableFuture.allOf(steps.toArray(CompletableFuture<?>[]::new)).join();
    }

    /** A renewal that is under way has its own lists, which no hold keeps. */
    private long heapBetweenHeartbeats() throws InterruptedException {
        long least = heap();
        for (int i = 0; i < 4; i++) {
            Thread.sleep(options.lease.dividedBy(20).toMillis());
            least = Math.min(least, heap());
        }
        return least;
    }

    /** As the collector left it: present usage would count the threads' new allocation buffers too. */
    private static long heap() {
        System.gc();
        return ManagementFactory.getMemoryPoolMXBeans().stream()
                .filter(pool -> pool.getType() == MemoryType.HEAP)
                .mapToLong(pool -> pool.getCollectionUsage().getUsed())
                .sum();
    }

    private static int threads() {
        return ManagementFactory.getThreadMXBean().getThreadCount();
    }
}
