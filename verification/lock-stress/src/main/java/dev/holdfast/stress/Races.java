package dev.holdfast.stress;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Lock;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.I_Result;
import org.openjdk.jcstress.infra.results.Z_Result;

/** Each race has a name of its own. An outcome that is not listed is forbidden, and so is an exception or a hang. */
public final class Races {
    private static final Duration WAIT = Duration.ofSeconds(20);
    private static final LockClient ONE = LockClient.connect("mem:");
    private static final LockClient OTHER = LockClient.connect("mem:");
    private static final AtomicLong NAMES = new AtomicLong();

    private Races() {}

    private static String newName() {
        return "race:" + NAMES.incrementAndGet();
    }

    /** A counter that only the lock guards. */
    private static final class Counter {
        int value;

        void addTwiceUnder(DistributedLock lock) {
            Lock view = lock.asLock();
            for (int i = 0; i < 2; i++) {
                view.lock();
                try {
                    value++;
                } finally {
                    view.unlock();
                }
            }
        }
    }

    @JCStressTest
    @State
    @Outcome(id = "4", expect = ACCEPTABLE, desc = "Offers, overtaking and hand-off lose no update and no wake-up")
    public static class TwoThreads {
        private final DistributedLock lock = ONE.lock(newName());
        private final Counter counter = new Counter();

        @Actor
        public void first() {
            counter.addTwiceUnder(lock);
        }

        @Actor
        public void second() {
            counter.addTwiceUnder(lock);
        }

        @Arbiter
        public void count(I_Result result) {
            result.r1 = counter.value;
        }
    }

    @JCStressTest
    @State
    @Outcome(id = "4", expect = ACCEPTABLE, desc = "A grant that is pushed ahead of its own answer is not lost")
    public static class TwoClients {
        private final String name = newName();
        private final Counter counter = new Counter();

        @Actor
        public void first() {
            counter.addTwiceUnder(ONE.lock(name));
        }

        @Actor
        public void second() {
            counter.addTwiceUnder(OTHER.fairLock(name));
        }

        @Arbiter
        public void count(I_Result result) {
            result.r1 = counter.value;
        }
    }

    @JCStressTest
    @State
    @Outcome(id = "true", expect = ACCEPTABLE, desc = "A cancel that races a hand-off leaves the lock free")
    public static class CancelAndRelease {
        private final String name = newName();
        private final Hold hold = ONE.lock(name).acquireAsync(WAIT).join();
        private final CompletableFuture<Hold> next = ONE.lock(name).acquireAsync(WAIT);

        @Actor
        public void release() {
            hold.close();
        }

        @Actor
        public void cancel() {
            if (!next.cancel(false)) {
                next.join().close();
            }
        }

        @Arbiter
        public void takeAgain(Z_Result result) {
            try (Hold again = OTHER.lock(name).acquireAsync(WAIT).join()) {
                result.r1 = again.token() > hold.token();
            }
        }
    }

    @JCStressTest
    @State
    @Outcome(id = "true", expect = ACCEPTABLE, desc = "A get that races a hand-off has the hold, or it is kept back")
    public static class GetAndRelease {
        private final DistributedLock lock = ONE.lock(newName());
        private final Hold hold = lock.acquireAsync(WAIT).join();
        private final CompletableFuture<Hold> next = lock.acquireAsync(WAIT);
        private boolean accountedFor;

        @Actor
        public void release() {
            hold.close();
        }

        @Actor
        public void get() {
            try {
                next.get(0, TimeUnit.NANOSECONDS).close();
                accountedFor = true;
            } catch (TimeoutException e) {
                accountedFor = next.cancel(false);
            } catch (InterruptedException | ExecutionException e) {
                throw new AssertionError(e);
            }
        }

        @Arbiter
        public void takeAgain(Z_Result result) {
            lock.acquireAsync(WAIT).join().close();
            result.r1 = accountedFor;
        }
    }

    @JCStressTest
    @State
    @Outcome(id = "true", expect = ACCEPTABLE, desc = "Two closes of one hold do not touch its successor")
    public static class TwoCloses {
        private final DistributedLock lock = ONE.lock(newName());
        private final Hold hold = lock.acquireAsync(WAIT).join();
        private final CompletableFuture<Hold> next = lock.acquireAsync(WAIT);

        @Actor
        public void first() {
            hold.close();
        }

        @Actor
        public void second() {
            hold.close();
        }

        @Arbiter
        public void successor(Z_Result result) {
            try (Hold successor = next.join()) {
                result.r1 = successor.isValid() && lock.tryAcquire().isEmpty();
            }
        }
    }
}
