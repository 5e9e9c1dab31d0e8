package dev.holdfast.etcd;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.etcd.jetcd.Client;
import io.etcd.jetcd.kv.GetResponse;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The member of a URL that this client talks to.
 *
 * <p>gRPC's balancers keep sending to a member that is frozen or cut off from its peers, and wait up to two minutes
 * before they dial a dead one again. So all calls go to one member, and trouble starts a race to answer a
 * linearizable read. The present connection has a head start, so that it is not dropped for being busy. Then a new
 * connection to each member joins in, and the first to answer is kept.
 */
final class Members {
    private static final long PAUSE_NANOS = MILLISECONDS.toNanos(100);
    private static final long HEAD_START_NANOS = MILLISECONDS.toNanos(500);

    private final Dialer dialer;
    private final Function<Client, CompletableFuture<GetResponse>> probe;
    private final long patienceNanos;
    private final Runnable onSwitch;

    private volatile Client current;
    private @Nullable Race latest;
    private boolean closed;

    Members(
            Dialer dialer,
            Function<Client, CompletableFuture<GetResponse>> probe,
            long patienceNanos,
            Runnable onSwitch) {
        this.dialer = dialer;
        this.probe = probe;
        this.patienceNanos = patienceNanos;
        this.onSwitch = onSwitch;
        this.current = dialer.dial(dialer.endpoints().get(0));
    }

    Client current() {
        return current;
    }

    List<String> endpoints() {
        return dialer.endpoints();
    }

    /** Finds a member that answers, or joins a race that has just begun. It fails if none answers. */
    CompletableFuture<Void> choose() {
        Race race;
        synchronized (this) {
            if (closed) {
                return CompletableFuture.failedFuture(new IllegalStateException("the client is closed"));
            }
            Race last = latest;
            if (last != null && System.nanoTime() - last.started < (last.over.isDone() ? PAUSE_NANOS : raceNanos())) {
                return last.over;
            }
            race = new Race(last == null);
            latest = race;
        }
        race.start();
        return race.over;
    }

    /** Drops the open connection, though it works. */
    void reconnect() {
        Client old;
        synchronized (this) {
            if (closed) {
                return;
            }
            old = current;
            current = dialer.dial(endpoints().getFirst());
        }
        onSwitch.run();
        old.close();
    }

    /** How long a race is worth waiting for. */
    long raceNanos() {
        return HEAD_START_NANOS + patienceNanos;
    }

    /** Other runners close themselves when their probes end. */
    void close() {
        synchronized (this) {
            closed = true;
        }
        current.close();
    }

    private final class Race {
        final long started = System.nanoTime();
        final CompletableFuture<Void> over = new CompletableFuture<>();
        private final boolean first;
        private final Client incumbent = current;
        private final List<String> challengers;
        private final AtomicInteger failures = new AtomicInteger();
        private volatile @Nullable Throwable reason;
        private boolean won;

        Race(boolean first) {
            this.first = first;
            this.challengers = endpoints().subList(first ? 1 : 0, endpoints().size());
        }

        void start() {
            CompletableFuture<Boolean> defended = enter(incumbent);
            var _ = CompletableFuture.allOf(defended, over).thenRun(() -> closeUnlessCurrent(incumbent));
            var _ = Timers.completeOnTimeout(defended.copy(), false, first ? 0 : HEAD_START_NANOS)
                    .thenAccept(answered -> {
                        if (!answered) {
                            for (String endpoint : challengers) {
                                var _ = enter(dialer.dial(endpoint));
                            }
                        }
                    });
        }

        /** Says whether the runner answered. It runs on a thread of its own, since a first call looks up the host. */
        private CompletableFuture<Boolean> enter(Client runner) {
            return CompletableFuture.completedFuture(runner)
                    .thenComposeAsync(probe, Members::onNewThread)
                    .handle((answer, failure) -> {
                        if (failure == null) {
                            finish(runner);
                        } else {
                            dropOut(failure);
                        }
                        // Not sooner: jetcd logs a warning for each call that a close cuts short.
                        closeUnlessCurrent(runner);
                        return failure == null;
                    });
        }

        private void finish(Client runner) {
            boolean switched;
            synchronized (Members.this) {
                switched = !won && !closed && incumbent.equals(current) && !runner.equals(incumbent);
                won = true;
                if (switched) {
                    current = runner;
                }
            }
            if (switched && !first) {
                onSwitch.run();
            }
            over.complete(null);
            if (switched && !first) {
                incumbent.close();
            }
        }

        private void dropOut(Throwable failure) {
            Dialer.failed(failure);
            if (reason == null || !Failures.isOutage(failure)) {
                reason = failure;
            }
            if (failures.incrementAndGet() > challengers.size()) {
                over.completeExceptionally(reason);
            }
        }
    }

    private void closeUnlessCurrent(Client runner) {
        if (!runner.equals(current)) {
            runner.close();
        }
    }

    private static void onNewThread(Runnable task) {
        Thread.ofPlatform().name("holdfast-etcd-connect").daemon().start(task);
    }
}
