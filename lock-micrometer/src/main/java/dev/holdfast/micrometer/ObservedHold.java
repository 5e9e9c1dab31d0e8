package dev.holdfast.micrometer;

import dev.holdfast.Hold;
import dev.holdfast.LockLostException;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** A hold that ends its span when it is closed. */
record ObservedHold(Hold hold, Spans.Trace trace) implements Hold {
    @Override
    public String name() {
        return hold.name();
    }

    @Override
    public long token() {
        return hold.token();
    }

    @Override
    public Map<String, Long> tokens() {
        return hold.tokens();
    }

    @Override
    public boolean isValid() {
        return hold.isValid();
    }

    @Override
    public void ensureValid() {
        hold.ensureValid();
    }

    @Override
    public void onLost(Runnable callback) {
        hold.onLost(callback);
    }

    @Override
    public void close() {
        try {
            hold.close();
        } catch (LockLostException e) {
            trace.failed(e);
            throw e;
        }
        trace.end("released", null);
    }

    @Override
    public CompletableFuture<Void> closeAsync() {
        return hold.closeAsync()
                .whenComplete((closed, failure) -> {
                    if (failure == null) {
                        trace.end("released", null);
                    } else {
                        trace.failed(failure);
                    }
                })
                .copy();
    }

    @Override
    public String toString() {
        return hold.toString();
    }
}
