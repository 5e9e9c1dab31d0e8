package dev.holdfast;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A waiting virtual thread must leave its carrier, or a few waiters would stop the holder that they wait for. */
class VirtualThreadsTest {
    private static final int WAITERS = 5_000;
    private static final Duration LEASE = Duration.ofSeconds(3);

    @Test
    void thousandsWaitOnOneCarrierWhileTheHolderIsRenewed(@TempDir Path folder) throws Exception {
        Path output = folder.resolve("output");
        Process child = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Djdk.virtualThreadScheduler.parallelism=1",
                        "-Djdk.virtualThreadScheduler.maxPoolSize=1",
                        "-XX:TieredStopAtLevel=1",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Crowd.class.getName())
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
        try {
            assertThat(child.waitFor(2, TimeUnit.MINUTES)).as("finished").isTrue();
            assertThat(Files.readString(output)).contains("counted " + WAITERS + ".");
            assertThat(child.exitValue()).isZero();
        } finally {
            child.destroyForcibly();
        }
    }

    /** The child JVM. */
    static final class Crowd {
        private static int counted;

        private Crowd() {}

        public static void main(String[] args) throws Exception {
            ExecutorService virtual = Executors.newVirtualThreadPerTaskExecutor();
            String url = "mem:crowd?lease=" + LEASE;
            try (LockClient one = LockClient.connect(url);
                    LockClient other = LockClient.connect(url)) {
                virtual.submit(() -> hold(virtual, one, other)).get().forEach(Crowd::await);
            }
            System.out.println("counted " + counted + ".");
        }

        /** Holds until all are waiting, and then for longer than a lease. The close throws if a renewal was late. */
        private static List<Future<?>> hold(ExecutorService virtual, LockClient one, LockClient other)
                throws Exception {
            List<Future<?>> waiters = new ArrayList<>();
            try (Hold hold = one.lock("a").acquire(LEASE)) {
                for (int i = 0; i < WAITERS; i++) {
                    LockClient client = i % 2 == 0 ? one : other;
                    DistributedLock lock = i % 25 == 0 ? client.fairLock("a") : client.lock("a");
                    waiters.add(virtual.submit(() -> lock.call(Duration.ofMinutes(2), turn -> count())));
                }
                while (one.status().get(0).waiters() + other.status().get(0).waiters() < WAITERS) {
                    Thread.sleep(10);
                }
                Thread.sleep(LEASE.toMillis() * 3 / 2);
                hold.ensureValid();
            }
            return waiters;
        }

        @SuppressWarnings("ThreadPriorityCheck") // The yield lets a second holder in, if there could be one.
        private static int count() {
            int before = counted;
            Thread.yield();
            counted = before + 1;
            return counted;
        }

        private static void await(Future<?> waiter) {
            try {
                waiter.get();
            } catch (Exception e) {
                throw new AssertionError(e);
            }
        }
    }
}
