package dev.holdfast.recipes;

import static java.util.Objects.requireNonNull;

import dev.holdfast.Hold;
import dev.holdfast.local.OpenHold;
import dev.holdfast.local.UseCaseContext;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** The holds of a multi-lock, as one. */
final class MultiHold extends OpenHold {
    private final List<OpenHold> parts;

    MultiHold(List<OpenHold> parts) {
        this.parts = parts;
    }

    static CompletableFuture<Void> releaseAll(List<OpenHold> holds) {
        // Last name first: whoever is waiting for the first name then finds the others free.
        List<CompletableFuture<Void>> releases = new ArrayList<>();
        for (int i = holds.size() - 1; i >= 0; i--) {
            releases.add(holds.get(i).release());
        }
        // A loss is reported at once, even if another name's store is slow to answer.
        return releases.stream()
                .filter(CompletableFuture::isCompletedExceptionally)
                .findFirst()
                .orElseGet(() -> CompletableFuture.allOf(releases.toArray(CompletableFuture<?>[]::new)));
    }

    @Override
    public String name() {
        return parts.get(0).name();
    }

    @Override
    public long token() {
        return parts.get(0).token();
    }

    @Override
    public Map<String, Long> tokens() {
        Map<String, Long> tokens = new LinkedHashMap<>();
        parts.forEach(part -> tokens.put(part.name(), part.token()));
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
        requireNonNull(callback, "callback");
        AtomicBoolean told = new AtomicBoolean();
        for (OpenHold part : parts) {
            part.onLost(() -> {
                if (told.compareAndSet(false, true)) {
                    callback.run();
                }
            });
        }
    }

    @Override
    public UseCaseContext context() {
        return parts.get(0).context();
    }

    @Override
    @Nullable
    public Thread owner() {
        return parts.get(0).owner();
    }

    @Override
    public boolean isClosed() {
        return parts.get(0).isClosed();
    }

    @Override
    public boolean hasReachedMaxHold() {
        return parts.stream().anyMatch(OpenHold::hasReachedMaxHold);
    }

    @Override
    public void expectClose() {
        parts.forEach(OpenHold::expectClose);
    }

    @Override
    public CompletableFuture<Void> release() {
        return releaseAll(parts);
    }

    @Override
    public String toString() {
        return parts.toString();
    }
}
