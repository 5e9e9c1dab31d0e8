package dev.holdfast.recipes;

import dev.holdfast.Hold;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.RunOnce;
import dev.holdfast.local.Caller;
import dev.holdfast.local.HoldOptions;
import dev.holdfast.local.OpenHold;
import dev.holdfast.local.UseCaseContext;
import dev.holdfast.runtime.Futures;
import dev.holdfast.runtime.Headroom;
import dev.holdfast.runtime.Scheduler;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.StoredRecord;
import dev.holdfast.store.ClaimDetails;
import dev.holdfast.store.StoreConnection;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;

/** Run once: the job's lock keeps others out while it runs, and a record that expires does so for the at-least period. */
public final class RunOnceJob implements RunOnce {
    private final NameLock lock;
    private final UseCaseContext context;
    private final Scheduler scheduler;
    private final Name key;
    private final Duration atLeast;

    public RunOnceJob(NameLock lock, Duration atLeast) {
        this.lock = lock;
        this.context = lock.context();
        this.scheduler = lock.scheduler();
        this.key = lock.name();
        this.atLeast = atLeast;
    }

    @Override
    public <E extends Exception> boolean run(Job<E> job) throws E {
        Optional<Hold> run = tryStart();
        if (run.isEmpty()) {
            return false;
        }
        try (Hold hold = run.get()) {
            job.run(hold);
        }
        return true;
    }

    @Override
    public CompletableFuture<Boolean> runAsync(Function<? super Hold, ? extends CompletionStage<?>> job) {
        Headroom.require();
        CompletableFuture<Boolean> result = new CompletableFuture<>();
        Futures.onDone(CompletableFuture.supplyAsync(this::tryStart, scheduler::callback), (run, error) -> {
            if (error != null || run.isEmpty()) {
                Futures.complete(result, false, error);
            } else {
                Futures.runHolding(run.get(), hold -> job.apply(hold).thenApply(value -> true), result);
            }
        });
        return result;
    }

    @Override
    public Optional<Hold> tryStart() {
        Caller caller = Caller.withoutThread();
        try {
            return tryStart(caller);
        } catch (Error outOfStackOrMemory) {
            caller.leave();
            throw outOfStackOrMemory;
        }
    }

    private Optional<Hold> tryStart(Caller caller) {
        CompletableFuture<Optional<OpenHold>> attempt = lock.start(0, caller);
        scheduler.await(attempt, HoldOptions.FOREVER);
        OpenHold hold = Futures.result(attempt).orElse(null);
        if (hold == null) {
            return Optional.empty();
        }
        boolean mine = false;
        try {
            String value = ClaimDetails.withToken(context.store().details(), hold.token(), 0);
            mine = context.deciding().stream()
                    .allMatch(connection -> atLeast.isZero() ? connection.read(key) == null : mark(connection, value));
            if (mine && !hold.isValid()) {
                mine = false;
                throw new LockUnavailableException("Lost " + lock + " before its job could start");
            }
            return mine ? Optional.of(hold) : Optional.empty();
        } finally {
            if (!mine) {
                scheduler.await(hold.release(), context.store().timeoutNanos());
            }
        }
    }

    @Override
    public boolean extend(Hold run) {
        if (!run.name().equals(key.text())) {
            throw new IllegalArgumentException("A hold of " + Name.quote(run.name()) + " is not of the job " + key);
        }
        String value =
                atLeast.isZero() ? null : ClaimDetails.withToken(context.store().details(), run.token(), 0);
        Duration life = atLeast.isZero() ? null : atLeast;
        for (StoreConnection connection : context.deciding()) {
            boolean written = false;
            while (!written) {
                StoredRecord old = connection.read(key);
                String expected = old == null ? null : old.value();
                // While the hold is valid, the record that was read is not a later runner's.
                if (!run.isValid()) {
                    return false;
                }
                written = (expected == null && value == null)
                        || connection.get(store -> store.compareAndSet(key, expected, value, life));
            }
        }
        return true;
    }

    /** Records this run, unless an earlier one's record is there. */
    private boolean mark(StoreConnection connection, String value) {
        try {
            if (connection.get(store -> store.compareAndSet(key, null, value, atLeast))) {
                return true;
            }
        } catch (LockUnavailableException unknown) {
            // If the record was written, every other node will skip this period, so it is worth finding out.
            if (connection.get(store -> store.compareAndSet(key, null, value, atLeast))) {
                return true;
            }
        }
        StoredRecord found = connection.read(key);
        return found != null && found.value().equals(value);
    }
}
