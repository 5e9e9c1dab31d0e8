package dev.holdfast.tck;

import static dev.holdfast.tck.Time.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.tck.Check.Stage;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;
import java.lang.management.MemoryUsage;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Nothing grows with the names or the clients that were ever used. */
final class GrowthChecks {
    private static final int AT_ONCE = 250;

    /** Pools and bounded caches grow now and then, and a leak grows every time: so one level round in a few passes. */
    private static final int ROUNDS = 5;

    private GrowthChecks() {}

    @Check(rule = Rule.NOTHING_ACCUMULATES, stage = Stage.ALONE)
    static void namesUsedOnceLeaveNothingBehind(Trial t) throws Exception {
        // The names are long, so that keeping each of so few would still show in the heap.
        returnsToBaseline(t, 1500, "n".repeat(450), 500_000);
    }

    @Check(rule = Rule.NOTHING_ACCUMULATES, stage = Stage.FULL_SIZE)
    static void hundredThousandNamesLeaveNothingBehind(Trial t) throws Exception {
        returnsToBaseline(t, 100_000, "order:", 2_000_000);
    }

    private static void returnsToBaseline(Trial t, int count, String prefix, long heapNoise) throws Exception {
        LockClient client = t.a();
        Hold kept = t.take(client.lock(t.name));
        long firstToken = client.lock(prefix).call(PATIENCE, Hold::token);
        useOnce(client, prefix + "warm-", 2 * AT_ONCE);
        for (int round = 1; ; round++) {
            long entries = entries(t);
            long heap = heap();
            int threads = Thread.getAllStackTraces().size();
            useOnce(client, prefix + round + "-", count);
            try {
                Time.await("the store is back at " + entries + " entries", () -> entries(t) <= entries);
                assertThat(heap() - heap).as("bytes that the heap grew by").isLessThan(heapNoise);
                assertThat(Thread.getAllStackTraces().size() - threads)
                        .as("new threads")
                        .isLessThan(AT_ONCE / 5);
                break;
            } catch (AssertionError grew) {
                if (round == ROUNDS || entries(t) - entries > count / 2) {
                    throw grew;
                }
            }
        }
        assertThat(client.lock(prefix).call(PATIENCE, Hold::token)).isGreaterThan(firstToken);
        assertThat(kept.isValid())
                .as("the lock that was held throughout is valid")
                .isTrue();
    }

    private static void useOnce(LockClient client, String prefix, int count) throws Exception {
        for (int from = 0; from < count; from += AT_ONCE) {
            Time.getAll(IntStream.range(from, from + AT_ONCE)
                    .mapToObj(
                            i -> client.lock(prefix + i).acquireAsync(PATIENCE).thenCompose(Hold::closeAsync))
                    .toList());
        }
    }

    private static long entries(Trial t) throws Exception {
        OptionalLong counted = t.subject.kit.liveEntries(t.namespace());
        return counted.isPresent() ? counted.getAsLong() : t.bare(0).entries();
    }

    /**
     * The live heap. Present usage would also count a whole allocation buffer for each thread that has run since the
     * collection. And the serial collector leaves some dead objects in place, except at every fourth.
     */
    private static long heap() {
        long least = Long.MAX_VALUE;
        for (int i = 0; i < 4; i++) {
            System.gc();
            long live = ManagementFactory.getMemoryPoolMXBeans().stream()
                    .filter(pool -> pool.getType() == MemoryType.HEAP)
                    .map(MemoryPoolMXBean::getCollectionUsage)
                    .filter(Objects::nonNull)
                    .mapToLong(MemoryUsage::getUsed)
                    .sum();
            least = Math.min(least, live);
        }
        return least;
    }

    @Check(rule = Rule.NOTHING_ACCUMULATES, stage = Stage.ALONE)
    static void threadsAreDaemonsAndEndWithTheirClient(Trial t) throws Exception {
        // The first client starts the threads that its library shares among all clients.
        t.a().lock(t.name).call(PATIENCE, Hold::token);
        Set<Thread> before = Thread.getAllStackTraces().keySet();
        int clients = 3;
        for (int i = 0; i < clients; i++) {
            try (LockClient client = t.subject.connect(t.namespace())) {
                t.take(client.lock(t.name)).close();
                if (i == 0) {
                    assertThat(newSince(before).filter(thread -> !thread.isDaemon()))
                            .as("threads that would keep the JVM alive")
                            .isEmpty();
                }
            }
        }
        try {
            Time.await("the closed clients' threads end", () -> newSince(before).count() < clients);
        } catch (AssertionError e) {
            throw new AssertionError(e.getMessage() + ": " + newSince(before).toList(), e);
        }
    }

    /** The JDK's own pools and Netty's shared executor belong to no client. */
    private static Stream<Thread> newSince(Set<Thread> before) {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> !before.contains(thread))
                .filter(thread -> !thread.getName().matches("(ForkJoinPool\\.|globalEventExecutor|process reaper).*"));
    }
}
