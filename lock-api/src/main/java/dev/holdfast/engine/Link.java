package dev.holdfast.engine;

import dev.holdfast.LockConfigException;
import dev.holdfast.LockException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.config.Durations;
import dev.holdfast.config.Scope;
import dev.holdfast.config.StoreSettings;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.Request;
import dev.holdfast.spi.StoredClaim;
import dev.holdfast.spi.StoredRecord;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** An open store, with a deadline on every call and one kind of failure. */
final class Link implements AutoCloseable {
    final StoreSettings settings;
    final LockStore store;
    final Scheduler scheduler;
    final long timeoutNanos;
    final long leaseNanos;
    private final String idPrefix;
    private final AtomicLong lastId = new AtomicLong();
    private volatile LockStore.@Nullable Listener listener;

    /** Tries twice: on a busy machine, a JVM can spend the first try's timeout loading the store's client library. */
    static Link open(StoreSettings settings, Scheduler scheduler) {
        try {
            return new Link(settings, scheduler);
        } catch (LockUnavailableException e) {
            if (Thread.currentThread().isInterrupted()) {
                throw e;
            }
            return new Link(settings, scheduler);
        }
    }

    private Link(StoreSettings settings, Scheduler scheduler) {
        String clientId = scheduler.newId();
        this.settings = settings;
        this.scheduler = scheduler;
        this.idPrefix = clientId + ".";
        this.store = settings.open(clientId, scheduler::nanoTime, new Relay());
        this.timeoutNanos = settings.timeout().toNanos();
        this.leaseNanos = store.lease().toNanos();
    }

    /** Notices before this call are dropped. */
    void listen(LockStore.Listener next) {
        listener = next;
    }

    String newClaimId() {
        return idPrefix + Long.toString(lastId.incrementAndGet(), 36);
    }

    String details(String thread, String label, long sinceMillis) {
        return Details.of(thread, label, sinceMillis, TimeUnit.NANOSECONDS.toMillis(leaseNanos));
    }

    /** The details of a claim that the calling thread makes now. */
    String details() {
        return details(Thread.currentThread().getName(), "", System.currentTimeMillis());
    }

    /** Calls the store, with no deadline. A store that throws has failed. */
    <T extends @Nullable Object> CompletableFuture<T> send(Function<LockStore, CompletableFuture<T>> call) {
        try {
            return call.apply(store);
        } catch (RuntimeException e) {
            return CompletableFuture.failedFuture(e);
        }
    }

    /** Calls the store. The result is done within the timeout, and fails only with a {@link LockException}. */
    <T extends @Nullable Object> CompletableFuture<T> call(Function<LockStore, CompletableFuture<T>> call) {
        CompletableFuture<T> result = new CompletableFuture<>();
        Runnable cancel = scheduler.schedule(timeoutNanos, () -> result.completeExceptionally(timedOut()));
        Stages.<T>onDone(send(call), (value, error) -> {
            cancel.run();
            if (error == null) {
                result.complete(value);
            } else {
                result.completeExceptionally(failure(error));
            }
        });
        return result;
    }

    /** Waits for the result of a {@link #call}. */
    <T extends @Nullable Object> T await(CompletableFuture<T> result) {
        if (!scheduler.await(result, 2 * timeoutNanos)) {
            throw timedOut();
        }
        return Stages.<T>result(result);
    }

    LockException timedOut() {
        return new LockUnavailableException(settings + " did not answer within " + Durations.show(settings.timeout()));
    }

    LockException failure(Throwable error) {
        Throwable cause = Stages.unwrap(error);
        // Another library's exception may quote a URL, so only its redacted text is kept.
        return cause instanceof LockException known
                ? known
                : new LockUnavailableException(settings + " failed: " + settings.redact(cause.toString()));
    }

    Control readControl() {
        return Control.parse(read(Control.KEY), settings);
    }

    @Nullable
    StoredRecord read(Name key) {
        return this.<@Nullable StoredRecord>await(this.<@Nullable StoredRecord>call(s -> s.read(key)));
    }

    /** Applies a change to the control record, which is made if it is absent, and returns the result. */
    Control updateControl(UnaryOperator<Control> change) {
        while (true) {
            StoredRecord stored = read(Control.KEY);
            Control old = Control.parse(stored, settings);
            Control next =
                    change.apply(stored == null ? new Control(scheduler.newId(), 0, 0, 0, List.of(), List.of()) : old);
            String expected = stored == null ? null : stored.value();
            if (next.equals(old) || await(call(s -> s.compareAndSet(Control.KEY, expected, next.encode(), null)))) {
                return next;
            }
        }
    }

    /** Refuses a URL whose servers should be one cluster, and are not. */
    void checkOneCluster() {
        Map<String, String> clusters = await(call(LockStore::clusters));
        Collection<List<String>> groups = clusters.keySet().stream()
                .sorted()
                .collect(Collectors.groupingBy(clusters::get, LinkedHashMap::new, Collectors.toList()))
                .values();
        if (groups.size() > 1) {
            throw new LockConfigException("The servers of " + settings + " are not one cluster, but " + groups.size()
                    + ": " + groups + ". Each would grant the same lock. List the servers of one cluster only.");
        }
    }

    List<StoredClaim> claims(Name name) {
        return await(call(s -> s.claims(name)));
    }

    /** The live clients that lock some of these names here. */
    List<Member> members(Scope scope) {
        return claims(Member.ROLL).stream()
                .map(Member::read)
                .filter(member -> member.scope().overlaps(scope))
                .toList();
    }

    /** Sends one request outside any session. */
    Outcome apply(Request.Action action, Claim claim, long lastToken) {
        Outcome outcome = await(call(s -> s.apply(List.of(new Request(action, claim, lastToken)))))
                .get(0);
        if (outcome instanceof Outcome.Failed failed) {
            throw failed.cause();
        }
        return outcome;
    }

    /** Runs {@code work} under one attempt at a reserved name, which is not renewed. Empty if the name is busy. */
    <T> Optional<T> holding(Name name, Function<Outcome.Granted, T> work) {
        Claim claim = new Claim(name, newClaimId(), Mode.EXCLUSIVE, details());
        try {
            return apply(Request.Action.TRY, claim, 0) instanceof Outcome.Granted granted
                    ? Optional.of(work.apply(granted))
                    : Optional.empty();
        } finally {
            apply(Request.Action.RELEASE, claim, 0);
        }
    }

    /** A token that the store draws now. */
    long probeToken() {
        return holding(Name.reserved("probe-" + newClaimId()), Outcome.Granted::token)
                .orElseThrow(() -> new LockUnavailableException(settings + " did not grant a free name"));
    }

    @Override
    public void close() {
        Log.guarded("Closing " + settings, store::close);
    }

    @Override
    public String toString() {
        return settings.toString();
    }

    private final class Relay implements LockStore.Listener {
        private void tell(Consumer<LockStore.Listener> notice) {
            LockStore.Listener current = listener;
            if (current != null) {
                notice.accept(current);
            }
        }

        @Override
        public void wake(String claimId) {
            tell(to -> to.wake(claimId));
        }

        @Override
        public void granted(String claimId, long token) {
            tell(to -> to.granted(claimId, token));
        }

        @Override
        public void gone(String claimId) {
            tell(to -> to.gone(claimId));
        }

        @Override
        public void resync() {
            tell(LockStore.Listener::resync);
        }
    }
}
