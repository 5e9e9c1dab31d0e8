package dev.holdfast.local;

import static java.util.Objects.requireNonNull;

import java.lang.invoke.ConstantBootstraps;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** What one acquire of one name returns. Re-entry gives another handle on the same {@link HoldState}. */
final class HoldHandle extends OpenHold {
    private static final VarHandle CLOSED = ConstantBootstraps.fieldVarHandle(
            MethodHandles.lookup(), "closed", VarHandle.class, HoldHandle.class, int.class);

    private final HoldState state;
    private volatile int closed;
    private volatile boolean hasCallbacks;

    HoldHandle(HoldState state) {
        this.state = state;
    }

    @Override
    public String name() {
        return state.spec().name().text();
    }

    @Override
    public long token() {
        return state.token();
    }

    @Override
    public boolean isValid() {
        return closed == 0 && state.isValid();
    }

    @Override
    public void ensureValid() {
        if (!isValid()) {
            throw state.lost();
        }
    }

    @Override
    public void onLost(Runnable callback) {
        requireNonNull(callback, "callback");
        hasCallbacks = true;
        if (closed == 0) {
            state.onLost(this, callback);
        }
    }

    @Override
    public UseCaseContext context() {
        return state.context();
    }

    @Override
    @Nullable
    public Thread owner() {
        return state.owner();
    }

    @Override
    public boolean isClosed() {
        return closed != 0;
    }

    @Override
    public boolean hasReachedMaxHold() {
        return state.hasReachedMaxHold(state.context().now());
    }

    @Override
    public void expectClose() {
        state.expectClose();
    }

    @Override
    public CompletableFuture<Void> release() {
        if (state.isConfined() ? closed != 0 : !CLOSED.compareAndSet(this, 0, 1)) {
            return RELEASED;
        }
        // Only one thread closes a hold that is confined to it, which spares re-entry an atomic update. The outermost
        // close changes the state atomically next, so this is visible before the lock can pass on.
        CLOSED.setOpaque(this, 1);
        return state.exit(this, hasCallbacks);
    }

    @Override
    public String toString() {
        return "Hold of " + state.spec().name() + " with token " + token();
    }
}
