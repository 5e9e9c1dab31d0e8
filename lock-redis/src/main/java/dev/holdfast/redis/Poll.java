package dev.holdfast.redis;

import dev.holdfast.LockConfigException;
import dev.holdfast.LockException;
import dev.holdfast.LockUnavailableException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * One question to several servers at once. Once there are enough answers it waits only briefly for the rest, and not at
 * all for a server that is already behind, so a dead or frozen minority costs almost nothing.
 */
final class Poll<T> {
    static final long PATIENCE = TimeUnit.MILLISECONDS.toNanos(100);
    private static final long OPENING_PATIENCE = TimeUnit.SECONDS.toNanos(2);

    /** The answers that came in time. */
    final Map<Node, T> answers = new LinkedHashMap<>();

    private final List<LockException> failures = new ArrayList<>();
    private final List<Node> silent;
    private final CompletableFuture<Poll<T>> done = new CompletableFuture<>();
    private final long patience;
    private boolean lingering;

    private Poll(List<Node> nodes, long patience) {
        this.silent = new ArrayList<>(nodes);
        this.patience = patience;
    }

    /**
     * Asks each node, of at least one. The future completes on the loop, and fails only if the store is closed.
     *
     * @param enough whether the answers so far would do
     * @param decided whether, being enough, no further answer could matter
     */
    static <T> CompletableFuture<Poll<T>> of(
            List<Node> nodes,
            Function<Node, CompletableFuture<T>> question,
            Predicate<Poll<T>> enough,
            Predicate<Poll<T>> decided) {
        return of(nodes, PATIENCE, question, enough, decided);
    }

    /** The same, but waits this long for the rest. */
    static <T> CompletableFuture<Poll<T>> of(
            List<Node> nodes,
            long patience,
            Function<Node, CompletableFuture<T>> question,
            Predicate<Poll<T>> enough,
            Predicate<Poll<T>> decided) {
        return new Poll<T>(nodes, patience).ask(question, enough, decided);
    }

    /** Blocks for a poll that waits longer for the rest, and throws if any of them is set up wrongly. */
    static <T> Poll<T> atOpening(
            List<Node> nodes, Function<Node, CompletableFuture<T>> question, Predicate<Poll<T>> enough) {
        Poll<T> poll = Futures.await(new Poll<T>(nodes, OPENING_PATIENCE).ask(question, enough, all -> false));
        if (!enough.test(poll) || poll.failures.stream().anyMatch(LockConfigException.class::isInstance)) {
            throw poll.shortfall("Cannot reach " + nodes.get(0).dialer.config);
        }
        return poll;
    }

    private CompletableFuture<Poll<T>> ask(
            Function<Node, CompletableFuture<T>> question, Predicate<Poll<T>> enough, Predicate<Poll<T>> decided) {
        List<Node> nodes = List.copyOf(silent);
        Loop loop = nodes.get(0).dialer.loop;
        return loop.call(() -> {
            for (Node node : nodes) {
                var _ = question.apply(node)
                        .whenComplete((answer, error) -> loop.run(() -> {
                            if (!done.isDone()) {
                                silent.remove(node);
                                if (error == null) {
                                    answers.put(node, answer);
                                } else {
                                    failures.add(Futures.cause(error));
                                }
                                consider(loop, enough, decided);
                            }
                        }));
            }
            return done;
        });
    }

    private void consider(Loop loop, Predicate<Poll<T>> enough, Predicate<Poll<T>> decided) {
        if (silent.isEmpty()) {
            done.complete(this);
        } else if (enough.test(this)) {
            if (decided.test(this) || silent.stream().allMatch(node -> node.isLagging(patience))) {
                done.complete(this);
            } else if (!lingering) {
                lingering = true;
                loop.after(patience, () -> done.complete(this));
            }
        }
    }

    /** The first failure that retrying cannot cure; or else that too few answered, and why each other did not. */
    LockException shortfall(String what) {
        return failures.stream()
                .filter(LockConfigException.class::isInstance)
                .findFirst()
                .orElseGet(() -> new LockUnavailableException(failures.stream()
                        .map(failure -> ". " + failure.getMessage())
                        .collect(Collectors.joining("", what, ""))));
    }
}
