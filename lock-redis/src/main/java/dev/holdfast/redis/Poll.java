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

    /** The answers that came in time. */
    final Map<Node, T> answers = new LinkedHashMap<>();

    private final List<LockException> failures = new ArrayList<>();
    private final List<Node> silent;
    private final CompletableFuture<Poll<T>> done = new CompletableFuture<>();
    private boolean lingering;

    private Poll(List<Node> nodes) {
        silent = new ArrayList<>(nodes);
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
        Poll<T> poll = new Poll<>(nodes);
        Loop loop = nodes.get(0).dialer.loop;
        boolean open = loop.run(() -> {
            for (Node node : nodes) {
                Futures.whenDone(question.apply(node), (answer, error) -> {
                    if (!poll.done.isDone()) {
                        poll.silent.remove(node);
                        if (error == null) {
                            poll.answers.put(node, answer);
                        } else {
                            poll.failures.add(Futures.cause(error));
                        }
                        poll.consider(loop, enough, decided);
                    }
                });
            }
        });
        return open ? poll.done : CompletableFuture.failedFuture(new LockUnavailableException("The client is closed"));
    }

    private void consider(Loop loop, Predicate<Poll<T>> enough, Predicate<Poll<T>> decided) {
        if (silent.isEmpty()) {
            done.complete(this);
        } else if (enough.test(this)) {
            if (decided.test(this) || silent.stream().allMatch(node -> node.isLagging(PATIENCE))) {
                done.complete(this);
            } else if (!lingering) {
                lingering = true;
                loop.after(PATIENCE, () -> done.complete(this));
            }
        }
    }

    /** Throws the first failure that retrying cannot cure. */
    void rejectMistakes() {
        for (LockException failure : failures) {
            if (failure instanceof LockConfigException) {
                throw failure;
            }
        }
    }

    /** Says that too few answered, and why each other did not. */
    LockException shortfall(String what) {
        return failures.stream()
                .filter(LockConfigException.class::isInstance)
                .findFirst()
                .orElseGet(() -> new LockUnavailableException(failures.stream()
                        .map(failure -> ". " + failure.getMessage())
                        .collect(Collectors.joining("", what, ""))));
    }
}
