package dev.holdfast.engine;

import dev.holdfast.Hold;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.RunOnce;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.StoredRecord;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;

/** Run once: the job's lock keeps others out while it runs, and a record that expires does so for the at-least period. */
final class ScheduledRun implements RunOnce {
    private final NameLock lock;
    private final Route route;
    private final Name key;
    private final Duration atLeast;

    ScheduledRun(NameLock lock, Route route, Name key, Duration atLeast) {
        this.lock = lock;
        this.route = route;
        this.key = key;
        this.atLeast = atLeast;
    }

    @Override
    public <E extends Exception> boolean run(Job<E> job) throws E {
        Optional<Hold> turn = tryStart();
        if (turn.isEmpty()) {
            return false;
        }
        try (Hold hold = turn.get()) {
            job.run(hold);
        }
        return true;
    }

    @Override
    public CompletableFuture<Boolean> runAsync(Function<? super Hold, ? extends CompletionStage<?>> job) {
        CompletableFuture<Boolean> result = new CompletableFuture<>();
        Stages.onDone(CompletableFuture.supplyAsync(this::tryStart, route.scheduler::callback), (turn, error) -> {
            if (error != null || turn.isEmpty()) {
                Stages.complete(result, false, error);
            } else {
                Stages.runHolding(turn.get(), hold -> job.apply(hold).thenApply(value -> true), result);
            }
        });
        return result;
    }

    @Override
    public Optional<Hold> tryStart() {
        CompletableFuture<Optional<OpenHold>> attempt = lock.claim(0, null);
        route.scheduler.await(attempt, HoldTerms.FOREVER);
        OpenHold hold = Stages.result(attempt).orElse(null);
        if (hold == null) {
            return Optional.empty();
        }
        boolean mine = false;
        try {
            String value = Details.withToken(route.link.details(), hold.token(), 0);
            mine = stores().stream().allMatch(link -> atLeast.isZero() ? link.read(key) == null : mark(link, value));
            if (mine && !hold.isValid()) {
                mine = false;
                throw new LockUnavailableException("Lost " + lock + " before its job could start");
            }
            return mine ? Optional.of(hold) : Optional.empty();
        } finally {
            if (!mine) {
                route.scheduler.await(hold.release(), route.link.timeoutNanos);
            }
        }
    }

    @Override
    public boolean extend(Hold turn) {
        if (!turn.name().equals(key.text())) {
            throw new IllegalArgumentException(
                    "A hold of " + Name.quote(turn.name()) + " is no turn of the job " + key);
        }
        String value = atLeast.isZero() ? null : Details.withToken(route.link.details(), turn.token(), 0);
        Duration life = atLeast.isZero() ? null : atLeast;
        for (Link link : stores()) {
            boolean written = false;
            while (!written) {
                StoredRecord old = link.read(key);
                String expected = old == null ? null : old.value();
                // While the hold is valid, the record that was read is not a later runner's.
                if (!turn.isValid()) {
                    return false;
                }
                written = (expected == null && value == null)
                        || link.await(link.call(store -> store.compareAndSet(key, expected, value, life)));
            }
        }
        return true;
    }

    private List<Link> stores() {
        return route.guard.get(route.claims::deciding);
    }

    /** Records this run, unless an earlier one's record is there. */
    private boolean mark(Link link, String value) {
        try {
            if (link.await(link.call(store -> store.compareAndSet(key, null, value, atLeast)))) {
                return true;
            }
        } catch (LockUnavailableException unknown) {
            // If the record was written, every other node will skip this period, so it is worth finding out.
            if (link.await(link.call(store -> store.compareAndSet(key, null, value, atLeast)))) {
                return true;
            }
        }
        StoredRecord found = link.read(key);
        return found != null && found.value().equals(value);
    }
}
