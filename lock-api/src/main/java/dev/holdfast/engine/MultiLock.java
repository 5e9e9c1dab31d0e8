package dev.holdfast.engine;

import dev.holdfast.Hold;
import dev.holdfast.LockLostException;
import dev.holdfast.LockUnavailableException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Several names, all or none. Every caller takes them in sorted order, so no two can wait for each other. */
final class MultiLock extends BaseLock {
    private final List<NameLock> parts;

    /** The parts are sorted by name. */
    MultiLock(Client client, List<NameLock> parts, HoldTerms terms) {
        super(client, terms);
        this.parts = parts;
    }

    @Override
    CompletableFuture<Optional<OpenHold>> claim(long waitNanos, @Nullable Thread owner) {
        return new Climb(waitNanos, owner).start();
    }

    @Override
    BaseLock with(HoldTerms other) {
        return new MultiLock(
                client, parts.stream().map(part -> part.with(other)).toList(), other);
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
    private final class Climb {
        private final CompletableFuture<Optional<OpenHold>> result = new CompletableFuture<>();
        private final boolean waits;
        private final long deadline;
        private final @Nullable Thread owner;
        private final List<NameLock> needed = new ArrayList<>();
        private final List<OpenHold> reentered = new ArrayList<>();
        private final List<OpenHold> taken = new ArrayList<>();
        private volatile CompletableFuture<?> step = OpenHold.RELEASED;

        Climb(long waitNanos, @Nullable Thread owner) {
            this.waits = waitNanos > 0;
            this.deadline = client.scheduler.nanoTime() + waitNanos;
            this.owner = owner;
        }

        CompletableFuture<Optional<OpenHold>> start() {
            Stages.after(result, () -> step.cancel(false));
            try {
                for (NameLock part : parts) {
                    OpenHold again = owner == null ? null : part.reenter();
                    if (again == null) {
                        needed.add(part);
                    } else {
                        reentered.add(again);
                    }
                }
            } catch (IllegalStateException | LockLostException upgradeOrLoss) {
                reentered.forEach(OpenHold::discard);
                throw upgradeOrLoss;
            }
            climb();
            return result;
        }

        private void climb() {
            while (!result.isDone()) {
                long left = deadline - client.scheduler.nanoTime();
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
                } else if (waits && left < -Route.OVERTIME_NANOS) {
                    giveUp(new LockUnavailableException("The wait ended with " + taken.size() + " of " + needed.size()
                            + " locks taken, before " + needed.get(taken.size()) + " was tried. Allow more time."));
                    return;
                } else if (!takeNext(waits ? Math.max(1, left) : 0)) {
                    return;
                }
            }
            giveUp(null);
        }

        /** Says whether the climb goes on at once. If it does not, it has ended or will be resumed. */
        private boolean takeNext(long waitNanos) {
            CompletableFuture<Optional<OpenHold>> next;
            try {
                next = needed.get(taken.size()).claim(waitNanos, owner);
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
            Stages.onDone(next, (hold, error) -> {
                if (took(hold, error)) {
                    climb();
                }
            });
            return false;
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
            Runnable end = () -> Stages.complete(result, Optional.empty(), error);
            Stages.after(freed, end);
            if (!freed.isDone()) {
                client.scheduler.schedule(Route.OVERTIME_NANOS, end);
            }
        }

        private List<OpenHold> all() {
            return Stream.concat(reentered.stream(), taken.stream())
                    .sorted(Comparator.comparing(Hold::name))
                    .toList();
        }
    }
}
