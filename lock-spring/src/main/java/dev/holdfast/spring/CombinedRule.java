package dev.holdfast.spring;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockLostException;
import dev.holdfast.spring.call.Rule;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Several {@link Locked} annotations on one method, the nearest first. A call takes all their names or none. It takes
 * them in sorted order, as {@link LockClient#lockAll} does, so no two calls can wait for each other.
 */
record CombinedRule(List<LockedRule> rules) implements Rule {
    @Override
    public void check(LockClient client) {
        rules.forEach(rule -> rule.check(client));
    }

    @Override
    public Duration waitFor() {
        return Collections.max(rules.stream().map(LockedRule::waitFor).toList());
    }

    @Override
    public boolean skips() {
        return rules.stream().anyMatch(LockedRule::skips);
    }

    @Override
    public boolean blocks() {
        return false;
    }

    @Override
    public Target target(LockClient client, @Nullable Object[] arguments) {
        SortedMap<String, LockedRule> byName = new TreeMap<>();
        for (LockedRule rule : rules) {
            List<String> names = rule.name().evaluate(arguments);
            // Refuses what this annotation would refuse alone, such as an empty list of names.
            rule.target(client, names);
            names.forEach(name -> byName.merge(name, rule, (nearer, other) -> nearer.covering(other, name)));
        }
        List<Step> steps = new ArrayList<>();
        byName.forEach((name, rule) -> steps.add(new Step(rule.target(client, List.of(name)), rule.waitFor())));
        return new Steps(steps);
    }

    private record Step(Target target, Duration waitFor) {
        /** Each annotation's wait counts from the start of the call. When it is over, one attempt is still made. */
        Duration left(Duration callsWait, long start) {
            Duration left = Collections.min(List.of(waitFor, callsWait)).minusNanos(System.nanoTime() - start);
            return left.isNegative() ? Duration.ZERO : left;
        }
    }

    private record Steps(List<Step> steps) implements Target {
        @Override
        public Object identity() {
            return steps.stream().map(step -> step.target().identity()).toList();
        }

        /** Each step decides that for itself. */
        @Override
        public boolean skips() {
            return false;
        }

        @Override
        public @Nullable Hold take(Duration wait) throws InterruptedException {
            long start = System.nanoTime();
            List<Hold> taken = new ArrayList<>();
            try {
                for (Step step : steps) {
                    Hold hold = step.target().take(step.left(wait, start));
                    if (hold == null) {
                        return null;
                    }
                    taken.add(hold);
                }
                return new CombinedHold(taken);
            } finally {
                if (taken.size() < steps.size()) {
                    giveBack(taken);
                }
            }
        }

        private static void giveBack(List<Hold> taken) {
            try {
                new CombinedHold(taken).close();
            } catch (LockLostException ignored) {
                // Nothing ran under these holds, and the caller is told why the wait ended.
            }
        }

        @Override
        public CompletableFuture<@Nullable Hold> takeAsync(Duration wait) {
            CompletableFuture<@Nullable Hold> result = new CompletableFuture<>();
            takeNext(new ArrayList<>(), wait, System.nanoTime(), result);
            return result;
        }

        @SuppressWarnings("FutureReturnValueIgnored") // Each callback passes its outcome on to the result.
        private void takeNext(List<Hold> taken, Duration wait, long start, CompletableFuture<@Nullable Hold> result) {
            CombinedHold all = new CombinedHold(taken);
            if (taken.size() == steps.size() || result.isDone()) {
                if (!result.complete(all)) {
                    all.closeAsync();
                }
                return;
            }
            Step step = steps.get(taken.size());
            CompletableFuture<? extends @Nullable Hold> claim = claim(step, step.left(wait, start));
            result.whenComplete((hold, withdrawn) -> claim.cancel(false));
            claim.whenComplete((hold, failure) -> {
                if (hold != null) {
                    taken.add(hold);
                    takeNext(taken, wait, start, result);
                } else if (step.target().isSkip(failure)) {
                    all.closeAsync().whenComplete((closed, loss) -> result.complete(null));
                } else {
                    all.closeAsync().whenComplete((closed, loss) -> result.completeExceptionally(failure));
                }
            });
        }

        private static CompletableFuture<? extends @Nullable Hold> claim(Step step, Duration wait) {
            try {
                return step.target().takeAsync(wait);
            } catch (RuntimeException e) {
                return CompletableFuture.failedFuture(e);
            }
        }
    }
}
