package dev.holdfast.recipes;

import static java.util.Objects.requireNonNull;

import dev.holdfast.DistributedLock;
import dev.holdfast.Election;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockInfo;
import dev.holdfast.local.HoldOptions;
import dev.holdfast.runtime.Futures;
import dev.holdfast.runtime.Headroom;
import dev.holdfast.runtime.Log;
import dev.holdfast.runtime.Scheduler;
import dev.holdfast.spi.Name;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Stands for an election again and again. One term's steps follow one another, so the listener's calls never overlap. */
public final class LeaderElection implements Election {
    private static final long RETRY_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final LockClient client;
    private final Scheduler scheduler;
    private final Consumer<LeaderElection> onResign;
    private final String name;
    private final DistributedLock lock;
    private final Listener listener;
    private volatile CompletableFuture<Hold> standing = new CompletableFuture<>();
    private volatile CompletableFuture<Hold> next = new CompletableFuture<>();
    private volatile @Nullable Term term;
    private volatile @Nullable Thread inListener;
    private volatile boolean closed;

    /** A candidate that has yet to {@link #stand}. {@code onResign} hears when it has stopped for good. */
    public LeaderElection(
            LockClient client, NameLock lock, String candidate, Listener listener, Consumer<LeaderElection> onResign) {
        this.client = client;
        this.scheduler = lock.scheduler();
        this.name = lock.name().text();
        this.lock = lock.label(candidate);
        this.listener = requireNonNull(listener, "listener");
        this.onResign = onResign;
    }

    public void stand() {
        if (closed) {
            return;
        }
        CompletableFuture<Hold> attempt = lock.acquireAsync(Duration.ofNanos(HoldOptions.FOREVER));
        standing = attempt;
        if (closed) {
            attempt.cancel(false);
        }
        Futures.onDone(attempt, (hold, error) -> {
            if (error == null) {
                scheduler.callback(new Term(hold)::begin);
            } else if (!closed) {
                Log.warn("Cannot stand for election " + Name.quote(name) + ": " + error.getMessage());
                standAfter(RETRY_NANOS);
            }
        });
    }

    private void standAfter(long nanos) {
        scheduler.schedule(nanos, () -> scheduler.callback(this::stand));
    }

    @Override
    public Optional<Hold> term() {
        return Optional.<Hold>ofNullable(term).filter(Hold::isValid);
    }

    @Override
    public Optional<Hold> awaitTerm(Duration wait) throws InterruptedException {
        CompletableFuture<Hold> term = nextTerm();
        try {
            return Optional.of(term.get(HoldOptions.nanos("The wait", wait), TimeUnit.NANOSECONDS));
        } catch (TimeoutException | CancellationException | ExecutionException e) {
            return Optional.empty();
        } finally {
            term.cancel(false);
        }
    }

    @Override
    public CompletableFuture<Hold> nextTerm() {
        Headroom.require();
        CompletableFuture<Hold> upcoming = next;
        CompletableFuture<Hold> result = new CompletableFuture<>();
        Term current = term;
        if (current != null && current.isValid() && !current.ending.isDone()) {
            result.complete(current);
        } else if (closed) {
            result.cancel(false);
        } else {
            // Unlike a plain dependent, anyOf lets go of a caller that has given up.
            Futures.onDone(
                    CompletableFuture.anyOf(upcoming, result),
                    (term, error) -> Futures.complete(result, (Hold) term, error));
        }
        return result;
    }

    @Override
    public Optional<LockInfo.Claimant> leader() {
        return client.inspect(name).flatMap(info -> info.holders().stream().findFirst());
    }

    @Override
    public void stepDown() {
        Term current = term;
        if (current != null) {
            current.close();
        }
    }

    @Override
    public void close() {
        resign();
        stepDown();
    }

    /** Stops standing and starts to step down, without waiting. */
    public void resign() {
        closed = true;
        onResign.accept(this);
        standing.cancel(false);
        CompletableFuture<Hold> upcoming = next;
        scheduler.callback(() -> upcoming.cancel(false));
        Term current = term;
        if (current != null) {
            current.ending.complete(null);
        }
    }

    private boolean tell(String call, Runnable task) {
        inListener = Thread.currentThread();
        boolean returned = Log.guarded(call + " of election " + Name.quote(name), task);
        inListener = null;
        return returned;
    }

    /** One term. Closing it steps down. */
    private final class Term implements Hold {
        private final CompletableFuture<Void> ending = new CompletableFuture<>();
        private final CompletableFuture<Void> ended = new CompletableFuture<>();
        private final Hold hold;

        Term(Hold hold) {
            this.hold = hold;
        }

        void begin() {
            term = this;
            if (closed) {
                release(0);
                return;
            }
            hold.onLost(() -> ending.complete(null));
            boolean accepted = tell("elected()", () -> listener.elected(this));
            if (accepted) {
                CompletableFuture<Hold> awaited = next;
                next = new CompletableFuture<>();
                scheduler.callback(() -> awaited.complete(this));
            } else {
                ending.complete(null);
            }
            Futures.after(
                    ending,
                    () -> scheduler.callback(() -> {
                        tell("revoked()", listener::revoked);
                        release(accepted ? 0 : RETRY_NANOS);
                    }));
        }

        private void release(long pauseNanos) {
            term = null;
            Futures.after(hold.closeAsync(), () -> {
                if (closed) {
                    next.cancel(false);
                }
                standAfter(pauseNanos);
                ended.complete(null);
            });
        }

        @Override
        public String name() {
            return name;
        }

        @Override
        public long token() {
            return hold.token();
        }

        @Override
        public boolean isValid() {
            return hold.isValid();
        }

        @Override
        public void ensureValid() {
            hold.ensureValid();
        }

        @Override
        public void onLost(Runnable callback) {
            hold.onLost(callback);
        }

        @Override
        public void close() {
            ending.complete(null);
            if (inListener != Thread.currentThread()) {
                scheduler.await(ended, HoldOptions.FOREVER);
            }
        }

        @Override
        public CompletableFuture<Void> closeAsync() {
            ending.complete(null);
            return ended.copy();
        }
    }
}
