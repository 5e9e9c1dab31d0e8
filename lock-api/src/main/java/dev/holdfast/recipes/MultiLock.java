package dev.holdfast.recipes;

import dev.holdfast.Hold;
import dev.holdfast.LockLostException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.local.Caller;
import dev.holdfast.local.HoldOptions;
import dev.holdfast.local.LockTable;
import dev.holdfast.local.OpenHold;
import dev.holdfast.runtime.Futures;
import dev.holdfast.runtime.Headroom;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Several names, all or none. Every caller takes them in sorted order, so no two can wait for each other. */
public final class MultiLock extends BaseLock {
    private final List<NameLock> parts;

    /** The parts are sorted by name. */
    public MultiLock(List<NameLock> parts, HoldOptions options) {
        super(parts.getFirst().scheduler(), options);
        this.parts = parts;
    }

    @Override
    public CompletableFuture<Optional<OpenHold>> start(long waitNanos, Caller caller) {
        Headroom.require();
        return new Acquisition(waitNanos, caller).start();
    }

    @Override
    BaseLock with(HoldOptions other) {
        return new MultiLock(parts.stream().map(part -> part.with(other)).toList(), other);
    }

    @Override
    Object identity() {
        return parts.stream().map(NameLock::identity).toList();
    }

    @Override
    public String toString() {
        return parts.size() == 1 ? parts.get(0).toString() : "one of " + parts.size() + " locks from " + parts.get(0);
    }

    /** One wait. Its steps follow one another, so only one thread at a time touches the lists. */
    private final class Acquisition {
        private final CompletableFuture<Optional<OpenHold>> result = new CompletableFuture<>();
        private final boolean waits;
        private final long deadline;
        private final Caller caller;
        private final List<NameLock> needed = new ArrayList<>();
        private final List<OpenHold> reentered = new ArrayList<>();
        private final List<OpenHold> taken = new ArrayList<>();
        private volatile CompletableFuture<?> step = OpenHold.RELEASED;

        Acquisition(long waitNanos, Caller caller) {
            this.waits = waitNanos > 0;
            this.deadline = scheduler().nanoTime() + waitNanos;
            this.caller = caller;
        }

        CompletableFuture<Optional<OpenHold>> start() {
            Futures.after(result, () -> step.cancel(false));
            try {
                for (NameLock part : parts) {
                    OpenHold again = caller.hasThread() ? part.reenter() : null;
                    if (again == null) {
                        needed.add(part);
                    } else {
                        reentered.add(again);
                    }
                }
                takeRest();
            } catch (IllegalStateException | LockLostException | Error e) {
                reentered.forEach(OpenHold::discard);
                throw e;
            }
            return result;
        }

        private void takeRest() {
            while (!result.isDone()) {
                long left = deadline - scheduler().nanoTime();
                if (taken.size() == needed.size() && all().stream().allMatch(Hold::isValid)) {
                    OpenHold.deliver(result, new MultiHold(all()));
                    return;
                }
                if (taken.size() == needed.size()) {
                    // An earlier name was lost during the wait for a later one.
                    if (!waits || left <= 0 || !reentered.stream().allMatch(Hold::isValid)) {
                        giveUp(new LockUnavailableException("Lost " + MultiLock.this + " while taking the others"));
                        return;
                    }
                    taken.forEach(OpenHold::discard);
                    taken.clear();
                } else if (waits && left < -LockTable.OVERTIME_NANOS) {
                    giveUp(new LockUnavailableException("The wait ended with " + taken.size() + " of " + needed.size()
                            + " locks taken, before " + needed.get(taken.size()) + " was tried. Allow more time."));
                    return;
                } else if (!takeNext(waits ? Math.max(1, left) : 0)) {
                    return;
                }
            }
            giveUp(null);
        }

        /** Says whether the acquisition goes on at once. If it does not, it has ended or will be resumed. */
        private boolean takeNext(long waitNanos) {
            CompletableFuture<Optional<OpenHold>> next;
            try {
                next = needed.get(taken.size()).start(waitNanos, caller);
            } catch (RuntimeException e) {
                giveUp(e);
                return false;
            }
            step = next;
            if (result.isDone()) {
                next.cancel(false);
            }
            if (next.isDone() && !next.isCompletedExceptionally()) {
                return took(next.join(), null);
            }
            Futures.onDone(next, this::resume);
            return false;
        }

        private void resume(Optional<OpenHold> hold, @Nullable Throwable error) {
            try {
                if (took(hold, error)) {
                    takeRest();
                }
            } catch (Error outOfStackOrMemory) {
                caller.leave();
                reentered.forEach(OpenHold::discard);
                result.completeExceptionally(outOfStackOrMemory);
            }
        }

        private boolean took(Optional<OpenHold> hold, @Nullable Throwable error) {
            if (error == null && hold.isPresent()) {
                return taken.add(hold.get());
            }
            giveUp(error);
            return false;
        }

        /** Reports busy or an error, once the names are free again or the store has had a moment to free them. */
        private void giveUp(@Nullable Throwable error) {
            CompletableFuture<Void> freed = MultiHold.releaseAll(all());
            Runnable end = () -> Futures.complete(result, Optional.empty(), error);
            Futures.after(freed, end);
            if (!freed.isDone()) {
                scheduler().schedule(LockTable.OVERTIME_NANOS, end);
            }
        }

        private List<OpenHold> all() {
            return Stream.concat(reentered.stream(), taken.stream())
                    .sorted(Comparator.comparing(Hold::name))
                    .toList();
        }
    }
}
