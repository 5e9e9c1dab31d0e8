package dev.holdfast.engine;

import dev.holdfast.LockUnavailableException;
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

    AnyStripe(Client client, Stripes stripes, int count, IntUnaryOperator indexAt, Object identity, HoldTerms terms) {
        super(client, terms);
        this.stripes = stripes;
        this.count = count;
        this.indexAt = indexAt;
        this.identity = identity;
    }

    @Override
    CompletableFuture<Optional<OpenHold>> claim(long waitNanos, @Nullable Thread owner) {
        Search search = new Search(waitNanos, owner);
        search.next();
        return search.result;
    }

    @Override
    BaseLock with(HoldTerms other) {
        return new AnyStripe(client, stripes, count, indexAt, identity, other);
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
        private final @Nullable Thread owner;
        private int position = Math.floorMod(client.scheduler.random(), count);
        private int tried;
        private volatile @Nullable Throwable failure;
        private volatile List<CompletableFuture<Optional<OpenHold>>> group = List.of();

        Search(long waitNanos, @Nullable Thread owner) {
            this.waits = waitNanos > 0;
            this.deadline = client.scheduler.nanoTime() + waitNanos;
            this.owner = owner;
            Stages.after(result, this::withdraw);
            if (waits) {
                // An attempt has the I/O timeout as its own deadline, which may be later than this wait's.
                Runnable cancel = client.scheduler.schedule(
                        waitNanos + 3 * Route.OVERTIME_NANOS,
                        () -> result.completeExceptionally(new LockUnavailableException(
                                "The store did not answer in time for a stripe of " + stripes)));
                Stages.after(result, cancel);
            }
        }

        private void withdraw() {
            group.forEach(claim -> claim.cancel(false));
        }

        void next() {
            long left = deadline - client.scheduler.nanoTime();
            boolean trying = tried < count;
            // A wait that is shorter than the first round runs over for it, so as not to call a free stripe busy.
            boolean late = left <= (trying ? -Route.OVERTIME_NANOS : 0);
            if (waits ? late && tried > 0 : !trying || failure != null) {
                Stages.complete(result, Optional.empty(), failure);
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
                            .with(terms)
                            .claim(wait, owner));
                } catch (RuntimeException e) {
                    result.completeExceptionally(e);
                }
            }
            group = claims;
            claims.forEach(claim -> Stages.onDone(claim, (hold, error) -> answered(hold, error, open)));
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
                client.scheduler.callback(this::next);
            }
        }
    }
}
