package dev.holdfast.local;

import dev.holdfast.spi.Mode;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One caller's wait for one name. It is made on the calling thread, and then belongs to the engine loop. */
final class Waiter implements Comparable<Waiter> {
    private final Asker asker;
    private final boolean waits;
    private final CompletableFuture<Optional<OpenHold>> result;
    private long deadline;
    private long arrival;
    private boolean inOvertime;
    private @Nullable WaiterGroup group;

    /** A waiter that makes one attempt, if {@code waits} is false. Cancelling its result runs {@code onCancel}. */
    Waiter(Asker asker, boolean waits, long nanos, Consumer<Waiter> onCancel) {
        this.asker = asker;
        this.waits = waits;
        this.deadline = asker.askedAt() + nanos;
        this.result = new CompletableFuture<>() {
            @Override
            public boolean cancel(boolean interrupt) {
                boolean cancelled = !isDone() && super.cancel(interrupt);
                if (cancelled) {
                    onCancel.accept(Waiter.this);
                }
                return cancelled;
            }
        };
    }

    Asker asker() {
        return asker;
    }

    LockSpec spec() {
        return asker.spec();
    }

    Mode mode() {
        return asker.spec().mode();
    }

    boolean waits() {
        return waits;
    }

    /** Empty means busy. */
    CompletableFuture<Optional<OpenHold>> result() {
        return result;
    }

    long deadline() {
        return deadline;
    }

    /** Its place among all of its table's waiters. */
    long arrival() {
        return arrival;
    }

    void arrive(long number) {
        arrival = number;
    }

    /** Whether its deadline was put off once, for an answer that a healthy store has yet to give. */
    boolean isInOvertime() {
        return inOvertime;
    }

    void startOvertime(long until) {
        inOvertime = true;
        deadline = until;
    }

    /** Null unless it is in a name's queue. */
    @Nullable
    WaiterGroup group() {
        return group;
    }

    void setGroup(@Nullable WaiterGroup next) {
        group = next;
    }

    @Override
    public int compareTo(Waiter other) {
        return deadline == other.deadline
                ? Long.compare(arrival, other.arrival)
                : Long.signum(deadline - other.deadline);
    }
}
