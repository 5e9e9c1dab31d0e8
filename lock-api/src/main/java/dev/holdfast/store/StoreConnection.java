package dev.holdfast.store;

import dev.holdfast.LockConfigException;
import dev.holdfast.LockException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.config.Durations;
import dev.holdfast.config.Scope;
import dev.holdfast.config.StoreSettings;
import dev.holdfast.runtime.EngineLoop;
import dev.holdfast.runtime.Futures;
import dev.holdfast.runtime.Log;
import dev.holdfast.runtime.Scheduler;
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
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** An open store, with a deadline on every call and one kind of failure. The store is called only in the engine loop. */
public final class StoreConnection implements AutoCloseable {
    /** Takes the answer to a request, in the engine loop. With a failure, the value means nothing. */
    public interface Answer<T extends @Nullable Object> {
        /** Takes the value, or the failure if that is not null. */
        void accept(T value, @Nullable LockException failure);
    }

    private final StoreSettings settings;
    private final LockStore store;
    private final EngineLoop loop;
    private final Scheduler scheduler;
    private final long timeoutNanos;
    private final long leaseNanos;
    private final String idPrefix;
    private final AtomicLong lastId = new AtomicLong();
    private volatile LockStore.@Nullable Listener listener;
    private volatile boolean detached;

    /** Tries twice: on a busy machine, a JVM can spend the first try's timeout loading the store's client library. */
    public static StoreConnection open(StoreSettings settings, EngineLoop loop) {
        try {
            return new StoreConnection(settings, loop);
        } catch (LockUnavailableException e) {
            if (Thread.currentThread().isInterrupted()) {
                throw e;
            }
            return new StoreConnection(settings, loop);
        }
    }

    private StoreConnection(StoreSettings settings, EngineLoop loop) {
        this.settings = settings;
        this.loop = loop;
        this.scheduler = loop.scheduler();
        String clientId = scheduler.newId();
        this.idPrefix = clientId + ".";
        this.store = scheduler.callApart(() -> settings.open(clientId, scheduler::nanoTime, new Notices()));
        this.timeoutNanos = settings.timeout().toNanos();
        this.leaseNanos = store.lease().toNanos();
    }

    /** The store's configuration. */
    public StoreSettings settings() {
        return settings;
    }

    /** The backend's store, for its traits. Requests go through {@link #call} or {@link #request}. */
    public LockStore store() {
        return store;
    }

    /** The loop of the client that owns this connection. */
    public EngineLoop loop() {
        return loop;
    }

    /** That client's clock and threads. */
    public Scheduler scheduler() {
        return scheduler;
    }

    /** How long one request may take. */
    public long timeoutNanos() {
        return timeoutNanos;
    }

    /** The lease that the server granted. */
    public long leaseNanos() {
        return leaseNanos;
    }

    /** Taken off every lease, for clock drift and so that a loss is reported before a rival is granted. */
    public long marginNanos() {
        return leaseNanos / 10;
    }

    /** How often the engine looks for work that is due. */
    public long tickNanos() {
        return Math.min(TimeUnit.MILLISECONDS.toNanos(100), leaseNanos / 40);
    }

    /** This client's settings that others must agree with. */
    public SharedSettings sharedSettings() {
        return SharedSettings.of(settings.nativeLayout(), store.assumptions(), store.lease());
    }

    /** Whether the store's layout has a place for this name. */
    public boolean canStore(Name name) {
        try {
            store.checkName(name);
            return true;
        } catch (IllegalArgumentException e) {
            return false;
        }
    }

    /** Sets who hears the store's notices, in the engine loop. Earlier ones are dropped. */
    public void listen(LockStore.Listener next) {
        listener = next;
    }

    /** Drops all later notices and {@link Answer}s. */
    public void detach() {
        detached = true;
    }

    /** Whether notices and answers are still passed on. */
    public boolean isAttached() {
        return !detached;
    }

    public String newClaimId() {
        return idPrefix + Long.toString(lastId.incrementAndGet(), 36);
    }

    public String details(String thread, String label, long sinceMillis) {
        return ClaimDetails.of(thread, label, sinceMillis, TimeUnit.NANOSECONDS.toMillis(leaseNanos));
    }

    /** The details of a claim that the calling thread makes now. */
    public String details() {
        return details(Thread.currentThread().getName(), "", System.currentTimeMillis());
    }

    /** In the loop: calls the store with no deadline, for a caller that keeps its own. */
    public <T extends @Nullable Object> void send(Function<LockStore, CompletableFuture<T>> call, Answer<T> answer) {
        answerInLoop(invoke(call), answer);
    }

    /**
     * In the loop: calls the store, and answers once, within the timeout. The timer ends only when the loop has the
     * answer, so it also covers one that a store's thread drops because the heap is full.
     */
    public <T extends @Nullable Object> void request(Function<LockStore, CompletableFuture<T>> call, Answer<T> answer) {
        AtomicBoolean answered = new AtomicBoolean();
        Answer<T> once = (value, failure) -> {
            if (!answered.getAndSet(true)) {
                answer.accept(value, failure);
            }
        };
        Runnable cancel = scheduler.schedule(
                timeoutNanos,
                () -> inLoop(() -> this.<T>answerInLoop(CompletableFuture.failedFuture(timedOut()), once)));
        loop.submit(() -> this.<T>send(call, (value, failure) -> {
            cancel.run();
            once.accept(value, failure);
        }));
    }

    private <T extends @Nullable Object> void answerInLoop(CompletableFuture<T> reply, Answer<T> answer) {
        Futures.<T>onDone(
                reply, (value, error) -> inLoop(() -> answer.accept(value, error == null ? null : failure(error))));
    }

    private void inLoop(Runnable task) {
        loop.run(() -> {
            if (!detached) {
                task.run();
            }
        });
    }

    /** Calls the store from any thread. The result is done within the timeout, and fails only with a {@link LockException}. */
    public <T extends @Nullable Object> CompletableFuture<T> call(Function<LockStore, CompletableFuture<T>> call) {
        CompletableFuture<T> result = new CompletableFuture<>();
        Runnable cancel = scheduler.schedule(timeoutNanos, () -> result.completeExceptionally(timedOut()));
        loop.submit(() -> Futures.<T>onDone(invoke(call), (value, error) -> {
            cancel.run();
            Futures.<T>complete(result, value, error == null ? null : failure(error));
        }));
        return result;
    }

    /** A store that throws has failed. */
    private <T extends @Nullable Object> CompletableFuture<T> invoke(Function<LockStore, CompletableFuture<T>> call) {
        assert loop.isCurrent();
        loop.expectCaller(false);
        try {
            return call.apply(store);
        } catch (RuntimeException e) {
            return CompletableFuture.failedFuture(e);
        }
    }

    /** Calls the store, and blocks for the answer. */
    public <T extends @Nullable Object> T get(Function<LockStore, CompletableFuture<T>> call) {
        return this.<T>await(this.<T>call(call));
    }

    /** Waits for the result of a {@link #call}. */
    public <T extends @Nullable Object> T await(CompletableFuture<T> result) {
        if (!scheduler.await(result, 2 * timeoutNanos)) {
            throw timedOut();
        }
        return Futures.<T>result(result);
    }

    public LockException timedOut() {
        return new LockUnavailableException(settings + " did not answer within " + Durations.show(settings.timeout()));
    }

    private LockException failure(Throwable error) {
        Throwable cause = Futures.unwrap(error);
        // Another library's exception may quote a URL, so only its redacted text is kept.
        return cause instanceof LockException known
                ? known
                : new LockUnavailableException(settings + " failed: " + settings.redact(cause.toString()));
    }

    public ControlRecord readControl() {
        return ControlRecord.parse(read(ControlRecord.KEY), settings);
    }

    @Nullable
    public StoredRecord read(Name key) {
        return this.<@Nullable StoredRecord>get(s -> s.read(key));
    }

    /** Applies a change to the control record, which is made if it is absent, and returns the result. */
    public ControlRecord updateControl(UnaryOperator<ControlRecord> change) {
        while (true) {
            StoredRecord stored = read(ControlRecord.KEY);
            ControlRecord old = ControlRecord.parse(stored, settings);
            ControlRecord next = change.apply(
                    stored == null ? new ControlRecord(scheduler.newId(), 0, 0, 0, List.of(), List.of()) : old);
            String expected = stored == null ? null : stored.value();
            if (next.equals(old) || get(s -> s.compareAndSet(ControlRecord.KEY, expected, next.encode(), null))) {
                return next;
            }
        }
    }

    /** Refuses a URL whose servers should be one cluster, and are not. */
    public void checkOneCluster() {
        Map<String, String> clusters = get(LockStore::clusters);
        Collection<List<String>> groups = clusters.keySet().stream()
                .sorted()
                .collect(Collectors.groupingBy(clusters::get, LinkedHashMap::new, Collectors.toList()))
                .values();
        if (groups.size() > 1) {
            throw new LockConfigException("The servers of " + settings + " are not one cluster, but " + groups.size()
                    + ": " + groups + ". Each would grant the same lock. List the servers of one cluster only.");
        }
    }

    public List<StoredClaim> claims(Name name) {
        return get(s -> s.claims(name));
    }

    /** The live clients that lock some of these names here. */
    public List<RegisteredClient> clients(Scope scope) {
        return claims(RegisteredClient.LIST).stream()
                .map(RegisteredClient::read)
                .filter(client -> client.scope().overlaps(scope))
                .toList();
    }

    /** Sends one request outside any session. */
    public Outcome apply(Request.Action action, Claim claim, long lastToken) {
        Outcome outcome = get(s -> s.apply(List.of(new Request(action, claim, lastToken))))
                .get(0);
        if (outcome instanceof Outcome.Failed failed) {
            throw failed.cause();
        }
        return outcome;
    }

    /** Runs {@code work} under one attempt at a reserved name, which is not renewed. Empty if the name is busy. */
    public <T> Optional<T> holding(Name name, Function<Outcome.Granted, T> work) {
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
    public long probeToken() {
        return holding(Name.reserved("probe-" + newClaimId()), Outcome.Granted::token)
                .orElseThrow(() -> new LockUnavailableException(settings + " did not grant a free name"));
    }

    @Override
    public void close() {
        Log.guarded(
                "Closing " + settings,
                () -> scheduler.callApart(() -> {
                    store.close();
                    return true;
                }));
    }

    @Override
    public String toString() {
        return settings.toString();
    }

    private final class Notices implements LockStore.Listener {
        private void tell(Consumer<LockStore.Listener> notice) {
            LockStore.Listener current = listener;
            if (current != null) {
                inLoop(() -> notice.accept(current));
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
