package dev.holdfast.recipes;

import dev.holdfast.local.Caller;
import dev.holdfast.local.HoldOptions;
import dev.holdfast.local.LockSpec;
import dev.holdfast.local.LockTable;
import dev.holdfast.local.OpenHold;
import dev.holdfast.local.UseCaseContext;
import dev.holdfast.spi.Name;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A lock on one name, in any mode. */
public final class NameLock extends BaseLock {
    private final LockTable table;
    private final LockSpec spec;

    public NameLock(LockTable table, LockSpec spec) {
        super(table.context().loop().scheduler(), spec.options());
        this.table = table;
        this.spec = spec;
    }

    UseCaseContext context() {
        return table.context();
    }

    Name name() {
        return spec.name();
    }

    /** The calling thread's own hold again, as a part of a composite lock. */
    @Nullable
    public OpenHold reenter() {
        return table.reenter(spec, true);
    }

    /** It never re-enters: a composite lock that should calls {@link #reenter} itself, on the owner's thread. */
    @Override
    public CompletableFuture<Optional<OpenHold>> start(long waitNanos, Caller caller) {
        return table.acquire(spec, waitNanos, caller);
    }

    @Override
    Optional<OpenHold> take(long waitNanos, boolean interruptible) throws InterruptedException {
        OpenHold again = table.reenter(spec, false);
        return again != null
                ? Optional.of(again)
                : await(new Caller(Thread.currentThread(), true), waitNanos, interruptible);
    }

    @Override
    NameLock with(HoldOptions other) {
        return new NameLock(table, new LockSpec(spec.name(), spec.mode(), spec.fair(), other));
    }

    @Override
    Object identity() {
        return List.of(spec.name(), spec.mode());
    }

    @Override
    public String toString() {
        return "lock " + spec.name() + " on " + table.context().store();
    }
}
