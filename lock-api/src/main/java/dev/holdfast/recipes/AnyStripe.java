package dev.holdfast.recipes;

import dev.holdfast.LockUnavailableException;
import dev.holdfast.local.Caller;
import dev.holdfast.local.HoldOptions;
import dev.holdfast.local.LockTable;
import dev.holdfast.local.OpenHold;
import dev.holdfast.runtime.Futures;
import dev.holdfast.runtime.Headroom;
import dev.holdfast.runtime.Scheduler;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntUnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Whichever of some stripes is free. A wait first tries each stripe once, from a random one on, in groups that double in
 * size. If all are busy, it queues for a group at a time, keeps the first that it is granted, and withdraws the rest.
 */
final class AnyStripe extends BaseLock {
    private static final int MOST_AT_ONCE = 64;
    private static final long GROUP_WAIT_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

    private final Stripes stripes;
    private final int count;
    private final IntUnaryOperator indexAt;
    private final Object identity;

    AnyStripe(
            Scheduler scheduler,
            Stripes stripes,
            int count,
            IntUnaryOperator indexAt,
            Object identity,
            HoldOptions options) {
        super(scheduler, options);
        this.stripes = stripes;
        this.count = count;
        this.indexAt = indexAt;
        this.identity = identity;
    }

    @Override
    public CompletableFuture<Optional<OpenHold>> start(long waitNanos, Caller caller) {
        Headroom.require();
        Search search = new Search(waitNanos, caller);
        search.next();
        return search.result;
    }

    @Override
    BaseLock with(HoldOptions other) {
        return new AnyStripe(scheduler(), stripes, count, indexAt, identity, other);
    }

    @Override
    Object identity() {
        return identity;
    }

    @Override
    public String toString() {
        return "every stripe of " + stripes;
    }

    private final class Search {
        final CompletableFuture<Optional<OpenHold>> result = new CompletableFuture<>();
        private final boolean waits;
        private final long deadline;
        private final Caller caller;
        private int position = Math.floorMod(scheduler().random(), count);
        private int tried;
        private volatile @Nullable Throwable failure;
        private volatile List<CompletableFuture<Optional<OpenHold>>> group = List.of();

        Search(long waitNanos, Caller caller) {
            this.waits = waitNanos > 0;
            this.deadline = scheduler().nanoTime() + waitNanos;
            this.caller = caller;
            Futures.after(result, this::withdraw);
            if (waits) {
                // An attempt has the I/O timeout as its own deadline, which may be later than this wait's.
                Runnable cancel = scheduler()
                        .schedule(
                                waitNanos + 3 * LockTable.OVERTIME_NANOS,
                                () -> result.completeExceptionally(new LockUnavailableException(
                                        "The store did not answer in time for a stripe of " + stripes)));
                Futures.after(result, cancel);
            }
        }

        private void withdraw() {
            group.forEach(claim -> claim.cancel(false));
        }

        void next() {
            long left = deadline - scheduler().nanoTime();
            boolean trying = tried < count;
            // A wait that is shorter than the first round runs over for it, so as not to call a free stripe busy.
            boolean late = left <= (trying ? -LockTable.OVERTIME_NANOS : 0);
            if (waits ? late && tried > 0 : !trying || failure != null) {
                Futures.complete(result, Optional.empty(), failure);
                return;
            }
            int size = Math.min(MOST_AT_ONCE, trying ? Math.min(tried + 1, count - tried) : count);
            long wait = trying ? 0 : count > MOST_AT_ONCE ? Math.min(left, GROUP_WAIT_NANOS) : left;
            tried = Math.min(count, tried + size);
            failure = null;
            List<CompletableFuture<Optional<OpenHold>>> claims = new ArrayList<>();
            AtomicInteger open = new AtomicInteger(size);
            for (int i = 0; i < size && !result.isDone(); i++) {
                position = (position + 1) % count;
                try {
                    claims.add(stripes.stripe(indexAt.applyAsInt(position))
                            .with(options())
                            .start(wait, caller));
                } catch (RuntimeException e) {
                    result.completeExceptionally(e);
                }
            }
            group = claims;
            claims.forEach(claim -> Futures.onDone(claim, (hold, error) -> answered(hold, error, open)));
            if (result.isDone()) {
                withdraw();
            }
        }

        private void answered(Optional<OpenHold> hold, @Nullable Throwable error, AtomicInteger open) {
            if (error instanceof LockUnavailableException) {
                failure = error;
            } else if (error != null) {
                result.completeExceptionally(error);
            } else if (hold.isPresent()) {
                OpenHold.deliver(result, hold.get());
            }
            if (open.decrementAndGet() == 0 && !result.isDone()) {
                scheduler().callback(this::next);
            }
        }
    }
}
