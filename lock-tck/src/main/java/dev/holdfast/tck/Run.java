package dev.holdfast.tck;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import java.util.List;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Runs checks against one store, round by round and many at once. It has its own threads, because JUnit runs tests in
 * parallel only when the build is configured for it, and most checks spend their time waiting for a lease.
 */
final class Run implements AutoCloseable {
    private final LockTck kit;
    private final List<Pending> checks;
    private CompletableFuture<?> finished = CompletableFuture.completedFuture(true);

    Run(LockTck kit, Predicate<Case> wanted) {
        this.kit = kit;
        this.checks = Case.all().stream()
                .filter(wanted)
                .map(check -> new Pending(check, new CompletableFuture<>()))
                .toList();
    }

    List<Pending> start() {
        if (!checks.isEmpty()) {
            Subject subject = new Subject(kit);
            finished = Time.spawn(() -> {
                runAll(subject);
                return true;
            });
        }
        return checks;
    }

    private void runAll(Subject subject) {
        var rounds = checks.stream().collect(groupingBy(it -> it.check().stage().round, TreeMap::new, toList()));
        try (Shared shared =
                new Shared(subject, checks.stream().map(Pending::check).toList())) {
            for (List<Pending> round : rounds.values()) {
                int atOnce = round.get(0).check().stage().atOnce;
                if (atOnce == 1) {
                    shared.close();
                }
                Semaphore places = new Semaphore(atOnce);
                for (Pending pending : round) {
                    places.acquireUninterruptibly();
                    launch(pending, subject, shared, places);
                }
                places.acquireUninterruptibly(atOnce);
            }
        } finally {
            checks.forEach(pending -> pending.result().cancel(false));
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The outcome goes to the pending result.
    private static void launch(Pending pending, Subject subject, Shared shared, Semaphore places) {
        Case check = pending.check();
        Trial trial = new Trial(subject, shared, check);
        long limit = Time.scaled(check.stage() == Check.Stage.FULL_SIZE ? 900_000 : 150_000)
                .toSeconds();
        Time.spawn(() -> attempt(check, trial))
                .completeOnTimeout(
                        new Result(check, false, new TimeoutException("Still running after " + limit + " s")),
                        limit,
                        TimeUnit.SECONDS)
                .thenAccept(result -> {
                    pending.result().complete(result);
                    places.release();
                });
    }

    private static Result attempt(Case check, Trial trial) {
        Thread.currentThread().setName("tck-" + check.method().getName());
        try (trial) {
            if (!WeakeningChecks.refusedForLackOfCapability(trial, check.rule())) {
                check.run(trial);
            }
            return new Result(check, trial.sawRefusal(), null);
        } catch (Throwable failure) {
            return new Result(check, false, failure);
        }
    }

    /** Waits until the clients are closed and the child JVMs are gone. */
    @Override
    public void close() {
        finished.join();
    }

    record Pending(Case check, CompletableFuture<Result> result) {}

    /** How a check ended. It is {@code refused} if the store lacks what it needs, and said so in the right way. */
    record Result(Case check, boolean refused, @Nullable Throwable failure) {
        void rethrow() {
            if (failure != null) {
                throw new AssertionError(check.title() + ": " + failure, failure);
            }
        }
    }
}
