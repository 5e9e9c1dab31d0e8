package dev.holdfast.engine;

import static java.util.Objects.requireNonNull;

import dev.holdfast.DistributedLock;
import dev.holdfast.Election;
import dev.holdfast.Hold;
import dev.holdfast.LockInfo;
import dev.holdfast.spi.Name;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** Stands for an election again and again. One term's steps follow one another, so the listener's calls never overlap. */
final class Candidacy implements Election {
    private static final long RETRY_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final Client client;
    private final String name;
    private final DistributedLock lock;
    private final Listener listener;
    private volatile CompletableFuture<Hold> standing = new CompletableFuture<>();
    private volatile CompletableFuture<Hold> next = new CompletableFuture<>();
    private volatile @Nullable Reign reign;
    private volatile @Nullable Thread inListener;
    private volatile boolean closed;

    Candidacy(Client client, String name, String candidate, Listener listener) {
        this.client = client;
        this.name = name;
        this.lock = client.lock(name).label(candidate);
        this.listener = requireNonNull(listener, "listener");
    }

    void stand() {
        if (closed) {
            return;
        }
        CompletableFuture<Hold> attempt = lock.acquireAsync(Duration.ofNanos(HoldTerms.FOREVER));
        standing = attempt;
        if (closed) {
            attempt.cancel(false);
        }
        Stages.onDone(attempt, (hold, error) -> {
            if (error == null) {
                client.scheduler.callback(new Reign(hold)::begin);
            } else if (!closed) {
                Log.warn("Cannot stand for election " + Name.quote(name) + ": " + error.getMessage());
                client.scheduler.schedule(RETRY_NANOS, this::stand);
            }
        });
    }

    @Override
    public Optional<Hold> term() {
        return Optional.<Hold>ofNullable(reign).filter(Hold::isValid);
    }

    @Override
    public Optional<Hold> awaitTerm(Duration wait) throws InterruptedException {
        CompletableFuture<Hold> term = nextTerm();
        try {
            return Optional.of(term.get(HoldTerms.nanos("The wait", wait), TimeUnit.NANOSECONDS));
        } catch (TimeoutException | CancellationException | ExecutionException e) {
            return Optional.empty();
        } finally {
            term.cancel(false);
        }
    }

    @Override
    public CompletableFuture<Hold> nextTerm() {
        CompletableFuture<Hold> upcoming = next;
        CompletableFuture<Hold> result = new CompletableFuture<>();
        Reign current = reign;
        if (current != null && current.isValid() && !current.ending.isDone()) {
            result.complete(current);
        } else if (closed) {
            result.cancel(false);
        } else {
            // Unlike a plain dependent, anyOf lets go of a caller that has given up.
            Stages.onDone(
                    CompletableFuture.anyOf(upcoming, result),
                    (term, error) -> Stages.complete(result, (Hold) term, error));
        }
        return result;
    }

    @Override
    public Optional<LockInfo.Claimant> leader() {
        return client.inspect(name).flatMap(info -> info.holders().stream().findFirst());
    }

    @Override
    public void stepDown() {
        Reign current = reign;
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
    void resign() {
        closed = true;
        client.forget(this);
        standing.cancel(false);
        CompletableFuture<Hold> upcoming = next;
        client.scheduler.callback(() -> upcoming.cancel(false));
        Reign current = reign;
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
    private final class Reign implements Hold {
        final CompletableFuture<Void> ending = new CompletableFuture<>();
        private final CompletableFuture<Void> ended = new CompletableFuture<>();
        private final Hold hold;

        Reign(Hold hold) {
            this.hold = hold;
        }

        void begin() {
            reign = this;
            if (closed) {
                release(0);
                return;
            }
            hold.onLost(() -> ending.complete(null));
            boolean accepted = tell("elected()", () -> listener.elected(this));
            if (accepted) {
                CompletableFuture<Hold> awaited = next;
                next = new CompletableFuture<>();
                client.scheduler.callback(() -> awaited.complete(this));
            } else {
                ending.complete(null);
            }
            Stages.after(
                    ending,
                    () -> client.scheduler.callback(() -> {
                        tell("revoked()", listener::revoked);
                        release(accepted ? 0 : RETRY_NANOS);
                    }));
        }

        private void release(long pauseNanos) {
            reign = null;
            Stages.after(hold.closeAsync(), () -> {
                if (closed) {
                    next.cancel(false);
                }
                client.scheduler.schedule(pauseNanos, Candidacy.this::stand);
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
                client.scheduler.await(ended, HoldTerms.FOREVER);
            }
        }

        @Override
        public CompletableFuture<Void> closeAsync() {
            ending.complete(null);
            return ended.copy();
        }
    }
}
