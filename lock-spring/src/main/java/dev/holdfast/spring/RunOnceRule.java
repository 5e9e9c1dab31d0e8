package dev.holdfast.spring;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** A {@link RunOnce} annotation, resolved. */
record RunOnceRule(String name, Duration atLeast) implements Rule {

    static RunOnceRule of(RunOnce once, UnaryOperator<String> placeholders) {
        return new RunOnceRule(
                placeholders.apply(once.name()), Rule.duration("atLeast", placeholders.apply(once.atLeast())));
    }

    @Override
    public void check(LockClient client) {
        client.runOnce(name, atLeast);
    }

    @Override
    public Duration waitFor() {
        return Duration.ZERO;
    }

    @Override
    public boolean skips() {
        return true;
    }

    @Override
    public boolean blocks() {
        return true;
    }

    @Override
    public Target target(LockClient client, @Nullable Object[] arguments) {
        dev.holdfast.RunOnce job = client.runOnce(name, atLeast);
        return new Target() {
            // Equal to no other, because each run needs a turn of its own.
            @Override
            public Object identity() {
                return this;
            }

            @Override
            public @Nullable Hold take(Duration wait) {
                return job.tryStart().orElse(null);
            }

            @Override
            public CompletableFuture<@Nullable Hold> takeAsync(Duration wait) {
                return CompletableFuture.<@Nullable Hold>completedFuture(take(wait));
            }
        };
    }
}
