package dev.holdfast.engine;

import static java.util.Objects.requireNonNull;

import java.lang.invoke.ConstantBootstraps;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** What one acquire of one name returns. Re-entry gives another handle on the same {@link Tenure}. */
final class Handle extends OpenHold {
    private static final VarHandle CLOSED = intField(MethodHandles.lookup(), "closed");

    private final Tenure tenure;
    private volatile int closed;
    private volatile boolean hasCallbacks;

    Handle(Tenure tenure) {
        this.tenure = tenure;
    }

    static VarHandle intField(MethodHandles.Lookup in, String name) {
        return ConstantBootstraps.fieldVarHandle(in, name, VarHandle.class, in.lookupClass(), int.class);
    }

    @Override
    public String name() {
        return tenure.ask.name().text();
    }

    @Override
    public long token() {
        return tenure.token;
    }

    @Override
    public boolean isValid() {
        return closed == 0 && tenure.isValid();
    }

    @Override
    public void ensureValid() {
        if (!isValid()) {
            throw tenure.lost();
        }
    }

    @Override
    public void onLost(Runnable callback) {
        requireNonNull(callback, "callback");
        hasCallbacks = true;
        if (closed == 0) {
            tenure.onLost(this, callback);
        }
    }

    @Override
    Route route() {
        return tenure.route();
    }

    @Override
    @Nullable
    Thread owner() {
        return tenure.owner;
    }

    @Override
    boolean isClosed() {
        return closed != 0;
    }

    @Override
    void expectClose() {
        tenure.expectClose();
    }

    @Override
    CompletableFuture<Void> release() {
        if (tenure.owner == null ? !CLOSED.compareAndSet(this, 0, 1) : closed != 0) {
            return RELEASED;
        }
        // Only one thread closes a hold that has an owner, which spares re-entry an atomic update. The outermost close
        // enters the guard next, so this is visible before the lock can pass on.
        CLOSED.setOpaque(this, 1);
        return tenure.exit(this, hasCallbacks);
    }

    @Override
    public String toString() {
        return "Hold of " + tenure.ask.name() + " with token " + token();
    }
}
