package dev.holdfast;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.Lock;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Real threads in a child JVM that runs short of processor, heap or stack. The kit does the same on every store. */
class PressureTest {
    @TempDir
    Path folder;

    @Test
    void busyVirtualThreadsCostNoHoldAndDelayNoOtherThread() throws Exception {
        run("processor", "-Djdk.virtualThreadScheduler.parallelism=1", "-Djdk.virtualThreadScheduler.maxPoolSize=1");
    }

    @Test
    void clientRecoversFromAFullHeapAndReportsAnyLoss() throws Exception {
        run("heap", "-Xmx32m");
    }

    @Test
    void stackOverflowFailsOnlyItsOwnCall() throws Exception {
        run("stack", "-Xss256k");
    }

    private void run(String shortage, String... options) throws Exception {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(List.of(options));
        command.addAll(List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"));
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), Child.class.getName(), shortage));
        Path output = folder.resolve("output");
        Process child = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
        try {
            boolean finished = child.waitFor(2, TimeUnit.MINUTES);
            assertThat(finished && child.exitValue() == 0)
                    .withFailMessage("%s", Files.readString(output))
                    .isTrue();
        } finally {
            child.destroyForcibly();
        }
    }

    /** The child JVM. */
    static final class Child {
        private static final Duration LEASE = Duration.ofSeconds(2);
        private static final Duration PATIENCE = Duration.ofSeconds(30);
        private static final String URL = "mem:pressure?lease=" + LEASE;
        private static final LockClient CLIENT = LockClient.connect(URL);

        @SuppressWarnings("UnusedVariable") // It keeps the ballast reachable.
        private static volatile Object[] ballast;

        private static int attempts;

        private Child() {}

        public static void main(String[] args) throws Exception {
            Hold unrelated = CLIENT.lock("unrelated").acquire(PATIENCE);
            switch (args[0]) {
                case "processor" -> starveTheCarrier(unrelated);
                case "heap" -> exhaustTheHeap(unrelated);
                default -> overflowTheStack(unrelated);
            }
            CLIENT.lock("afterwards").call(PATIENCE, Hold::token);
        }

        private static void starveTheCarrier(Hold unrelated) throws Exception {
            LockClient.connect(URL).lock("rival").acquire(PATIENCE);
            ExecutorService virtual = Executors.newVirtualThreadPerTaskExecutor();
            AtomicBoolean busy = new AtomicBoolean(true);
            List<Future<?>> threads = new ArrayList<>();
            for (int i = 0; i < 3000; i++) {
                DistributedLock own = CLIENT.lock("own:" + i);
                threads.add(virtual.submit(() -> own.call(PATIENCE, hold -> compute(busy))));
            }
            for (long end = System.nanoTime() + LEASE.toNanos() * 3 / 2; System.nanoTime() - end < 0; ) {
                long asked = System.nanoTime();
                assertThat(CLIENT.lock("rival").tryAcquire(Duration.ofMillis(200)))
                        .isEmpty();
                assertThat(Duration.ofNanos(System.nanoTime() - asked)).isLessThan(LEASE);
            }
            busy.set(false);
            for (Future<?> thread : threads) {
                thread.get();
            }
            unrelated.close();
        }

        private static boolean compute(AtomicBoolean busy) {
            long end = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(10);
            while (busy.get() && System.nanoTime() - end < 0) {
                Thread.onSpinWait();
            }
            return true;
        }

        private static void exhaustTheHeap(Hold unrelated) throws Exception {
            CountDownLatch lost = new CountDownLatch(1);
            unrelated.onLost(lost::countDown);
            await().pollDelay(LEASE.dividedBy(4)).until(unrelated::isValid);
            fillTheHeapForASecond();
            if (!lost.await(LEASE.toMillis(), TimeUnit.MILLISECONDS)) {
                await().atMost(PATIENCE).until(() -> lost.getCount() == 0 || unrelated.isValid());
            }
        }

        private static void fillTheHeapForASecond() {
            int length = 1 << 16;
            long fullSince = System.nanoTime();
            while (length > 1 || System.nanoTime() - fullSince < 1_000_000_000) {
                try {
                    Object[] next = new Object[length];
                    next[0] = ballast;
                    ballast = next;
                } catch (OutOfMemoryError full) {
                    if (length > 1) {
                        length /= 16;
                        fullSince = System.nanoTime();
                    }
                }
            }
            ballast = null;
        }

        private static void overflowTheStack(Hold unrelated) throws Exception {
            List<Callable<?>> calls = List.of(
                    () -> CLIENT.lock(nextName()).call(PATIENCE, Hold::token),
                    () -> CLIENT.lockAll(List.of(nextName(), nextName())).call(PATIENCE, Hold::token),
                    () -> CLIENT.runOnce(nextName(), Duration.ZERO).run(Hold::token),
                    Child::lockThroughView,
                    Child::lead);
            for (Callable<?> call : calls) {
                // A class whose initialiser overflows the stack is unusable for good, so each is loaded first.
                call.call();
                callAtEachDepth(call);
            }
            await().atMost(PATIENCE)
                    .untilAsserted(() -> assertThat(CLIENT.list("deep:")).isEmpty());
            unrelated.close();
        }

        private static String nextName() {
            return "deep:" + attempts++;
        }

        @SuppressWarnings("LockNotBeforeTry") // There is no work between the two calls.
        private static boolean lockThroughView() {
            Lock view = CLIENT.lock(nextName()).asLock();
            view.lock();
            view.unlock();
            return true;
        }

        private static Hold lead() throws InterruptedException {
            Election.Listener deaf = new Election.Listener() {
                @Override
                public void elected(Hold term) {}

                @Override
                public void revoked() {}
            };
            try (Election election = CLIENT.elect(nextName(), "candidate", deaf)) {
                return election.awaitTerm(PATIENCE).orElseThrow();
            }
        }

        /** Calls at the end of the stack, and with one more frame to spare each time, until the call fits. */
        @SuppressWarnings("InfiniteRecursion")
        private static void callAtEachDepth(Callable<?> call) throws Exception {
            try {
                callAtEachDepth(call);
            } catch (StackOverflowError below) {
                call.call();
            }
        }
    }
}
