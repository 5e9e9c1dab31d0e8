package dev.holdfast.spring;

import dev.holdfast.Hold;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;

/** The holds of a method with several {@link Locked} annotations, as one. The parts are in the order of their names. */
record CombinedHold(List<Hold> parts) implements Hold {
    @Override
    public String name() {
        return parts.getFirst().name();
    }

    @Override
    public long token() {
        return parts.getFirst().token();
    }

    @Override
    public Map<String, Long> tokens() {
        Map<String, Long> tokens = new TreeMap<>();
        parts.forEach(part -> tokens.putAll(part.tokens()));
        return Collections.unmodifiableMap(tokens);
    }

    @Override
    public boolean isValid() {
        return parts.stream().allMatch(Hold::isValid);
    }

    @Override
    public void ensureValid() {
        parts.forEach(Hold::ensureValid);
    }

    @Override
    public void onLost(Runnable callback) {
        AtomicBoolean told = new AtomicBoolean();
        for (Hold part : parts) {
            part.onLost(() -> {
                if (told.compareAndSet(false, true)) {
                    callback.run();
                }
            });
        }
    }

    /** Closes every part, whichever of them throw. */
    @Override
    public void close() {
        RuntimeException failure = null;
        for (Hold part : parts.reversed()) {
            try {
                part.close();
            } catch (RuntimeException e) {
                failure = e;
            }
        }
        if (failure != null) {
            throw failure;
        }
    }

    @Override
    public CompletableFuture<Void> closeAsync() {
        return CompletableFuture.allOf(
                parts.reversed().stream().map(Hold::closeAsync).toArray(CompletableFuture<?>[]::new));
    }
}
