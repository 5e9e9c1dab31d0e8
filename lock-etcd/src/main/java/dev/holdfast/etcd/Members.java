package dev.holdfast.etcd;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.etcd.jetcd.Client;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The member of a URL that this client talks to.
 *
 * <p>gRPC's balancers keep sending to a member that is frozen or cut off from its peers, and wait up to two minutes
 * before they dial a dead one again. So all calls go to one member, and trouble starts a race: the present connection
 * and a new one to each member make a linearizable read, and the first to answer is kept.
 */
final class Members {
    private static final long PAUSE_NANOS = MILLISECONDS.toNanos(100);

    private final Dialer dialer;
    private final Function<Client, CompletableFuture<?>> probe;
    private final long patienceNanos;
    private final Runnable onSwitch;

    private volatile Client current;
    private @Nullable Race latest;
    private boolean closed;

    Members(Dialer dialer, Function<Client, CompletableFuture<?>> probe, long patienceNanos, Runnable onSwitch) {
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
        Race overdue;
        synchronized (this) {
            if (closed) {
                return CompletableFuture.failedFuture(new IllegalStateException("the client is closed"));
            }
            overdue = latest;
            if (overdue != null
                    && System.nanoTime() - overdue.started < (overdue.over.isDone() ? PAUSE_NANOS : patienceNanos)) {
                return overdue.over;
            }
            race = new Race(overdue == null);
            latest = race;
        }
        race.start();
        return race.over;
    }

    void close() {
        List<Client> open = new ArrayList<>();
        synchronized (this) {
            closed = true;
            open.add(current);
            if (latest != null) {
                open.addAll(latest.runners);
            }
        }
        open.forEach(Client::close);
    }

    private final class Race {
        final long started = System.nanoTime();
        final CompletableFuture<Void> over = new CompletableFuture<>();
        final List<Client> runners = new ArrayList<>();
        private final boolean first;
        private final Client incumbent = current;
        private final AtomicInteger failures = new AtomicInteger();
        private volatile @Nullable Throwable refusal;
        private boolean won;

        Race(boolean first) {
            this.first = first;
            runners.add(incumbent);
            endpoints().stream().skip(first ? 1 : 0).map(dialer::dial).forEach(runners::add);
        }

        void start() {
            for (Client runner : runners) {
                // A first call looks up the host, which blocks.
                Thread thread = new Thread(() -> run(runner), "holdfast-etcd-connect");
                thread.setDaemon(true);
                thread.start();
            }
        }

        private void run(Client runner) {
            var unused = probe.apply(runner).whenComplete((answer, failure) -> {
                if (failure == null) {
                    finish(runner);
                } else {
                    dropOut(runner, failure);
                }
            });
        }

        private void finish(Client runner) {
            boolean switched;
            synchronized (Members.this) {
                switched = !won && !closed && current == incumbent && runner != incumbent;
                won = true;
                if (switched) {
                    current = runner;
                }
            }
            // The others are closed as they finish: jetcd logs a warning for each call that a close cuts short.
            closeUnlessCurrent(runner);
            if (switched && !first) {
                incumbent.close();
            }
            over.complete(null);
            if (switched && !first) {
                onSwitch.run();
            }
        }

        private void dropOut(Client runner, Throwable failure) {
            closeUnlessCurrent(runner);
            if (refusal == null || !Failures.isOutage(failure)) {
                refusal = failure;
            }
            if (failures.incrementAndGet() == runners.size()) {
                over.completeExceptionally(refusal);
            }
        }

        private void closeUnlessCurrent(Client runner) {
            if (runner != current) {
                runner.close();
            }
        }
    }
}
