package dev.holdfast.spi;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.function.Predicate.not;

import dev.holdfast.LockConfigException;
import dev.holdfast.LockException;
import dev.holdfast.LockUnavailableException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * For a backend whose URL lists the servers of one cluster. It checks that those endpoints and the open connection all
 * lead to one cluster, and refuses locks while they do not.
 *
 * <p>An open connection stays with the old cluster when an address is moved, while other clients reach the new one and
 * grant there after a lease. So twice a lease this asks the connection and dials one endpoint, each in turn. It dials the
 * others only if those two do not confirm what it knew. A silent endpoint counts as what it was when all last agreed:
 * other clients may still reach it, and an outage must not lead this one to a stray server.
 */
public final class ClusterCheck {
    /** The identity of a cluster that Holdfast has not used yet. It is about to change, so it is never remembered. */
    public static final String UNUSED = "unused";

    private static final System.Logger LOG = System.getLogger(ClusterCheck.class.getName());
    private static final long SECOND = 1_000_000_000;

    /** A dial can cost a server a TLS handshake, so a short lease does not make dials more frequent than this. */
    private static final long SHORTEST_DIAL_INTERVAL = 3 * SECOND;

    /** Reads a cluster's identity. The reads block, and throw if there is no answer. */
    public interface Probe {
        /** The URL's servers, as {@code host:port}. */
        List<String> endpoints();

        /** Asks over the store's own connection. */
        String clusterOfConnection() throws Exception;

        /** Asks over a new connection. */
        String clusterAt(String endpoint) throws Exception;

        /** Drops the store's connection, which leads to a cluster that the addresses have left. */
        void reconnect();
    }

    private record Answers(
            Map<String, String> byEndpoint, @Nullable String ofConnection) {}

    private final StoreConfig config;
    private final Probe probe;
    private final Runnable onRefusal;
    private final ExecutorService threads = Executors.newThreadPerTaskExecutor(
            Thread.ofPlatform().name("holdfast-cluster-check").daemon().factory());
    private final Map<String, String> clusters = new TreeMap<>();
    private @Nullable String agreed;
    private @Nullable String connected;
    private volatile @Nullable LockException refusal;

    /** A check that has yet to {@link #start}. {@code onRefusal} runs when there is a new {@link #refusal}. */
    public ClusterCheck(StoreConfig config, Probe probe, Runnable onRefusal) {
        this.config = config;
        this.probe = probe;
        this.onRefusal = onRefusal;
    }

    /** Checks from now on, on threads of its own. */
    public void start(Duration lease) {
        threads.execute(() -> {
            try {
                checkUntilClosed(lease.toNanos());
            } catch (InterruptedException closed) {
                Thread.currentThread().interrupt();
            }
        });
    }

    /** Why this client may hold nothing, so that the store must fail its requests; null if it may. */
    public @Nullable LockException refusal() {
        return refusal;
    }

    /** Checks now, and gives the cluster of each endpoint that answers soon. */
    public CompletableFuture<Map<String, String>> clusters() {
        if (probe.endpoints().size() == 1) {
            return CompletableFuture.completedFuture(Map.of());
        }
        long waitNanos = Math.min(2 * SECOND, config.timeout().toNanos() / 2);
        return CompletableFuture.supplyAsync(() -> checkAll(Map.of(), waitNanos), threads);
    }

    /** Ends the threads. */
    public void close() {
        threads.shutdownNow();
    }

    private void checkUntilClosed(long lease) throws InterruptedException {
        List<String> endpoints = probe.endpoints();
        long roundsPerDial = Math.ceilDiv(SHORTEST_DIAL_INTERVAL, lease / 2);
        long waitNanos = Math.max(SHORTEST_DIAL_INTERVAL / 2, lease / 5);
        int turn = ThreadLocalRandom.current().nextInt(endpoints.size());
        long started = System.nanoTime();
        for (long round = 1; !threads.isShutdown(); round++) {
            boolean reconnecting = refusal instanceof LockUnavailableException;
            NANOSECONDS.sleep(started + (reconnecting ? lease / 5 : lease / 2) - System.nanoTime());
            started = System.nanoTime();
            try {
                if (reconnecting || round % roundsPerDial == 0) {
                    turn = (turn + 1) % endpoints.size();
                    check(List.of(endpoints.get(turn)), waitNanos);
                } else if (endpoints.size() > 1) {
                    check(List.of(), waitNanos);
                }
            } catch (RuntimeException | Error e) {
                LOG.log(System.Logger.Level.DEBUG, "Could not check the servers of " + config, e);
            }
        }
    }

    /** Asks the connection and these endpoints, and then the others if anything is amiss. */
    void check(List<String> sample, long waitNanos) {
        Answers answers = ask(sample, waitNanos);
        if (!confirms(answers, sample)) {
            if (probe.endpoints().size() > 1 && refusal == null && review(Map.of(), answers.ofConnection()) != null) {
                // The connection has strayed. That must not wait for other endpoints, which may be silent.
                onRefusal.run();
            }
            checkAll(answers.byEndpoint(), waitNanos);
        }
    }

    private synchronized boolean confirms(Answers answers, List<String> sample) {
        boolean same = refusal == null
                && agreed != null
                && (answers.ofConnection() == null || agreed.equals(answers.ofConnection()))
                && sample.stream().map(answers.byEndpoint()::get).allMatch(agreed::equals);
        if (same) {
            clusters.putAll(answers.byEndpoint());
        }
        return same;
    }

    private Map<String, String> checkAll(Map<String, String> known, long waitNanos) {
        Answers answers =
                ask(probe.endpoints().stream().filter(not(known::containsKey)).toList(), waitNanos);
        answers.byEndpoint().putAll(known);
        LockException refused = review(answers.byEndpoint(), answers.ofConnection());
        if (refused != null) {
            onRefusal.run();
        }
        if (refused instanceof LockUnavailableException) {
            probe.reconnect();
        }
        return Map.copyOf(answers.byEndpoint());
    }

    private Answers ask(List<String> endpoints, long waitNanos) {
        List<Callable<String>> questions = new ArrayList<>();
        endpoints.forEach(endpoint -> questions.add(() -> probe.clusterAt(endpoint)));
        questions.add(probe::clusterOfConnection);
        Map<String, String> answers = new HashMap<>();
        List<Future<String>> replies;
        try {
            replies = threads.invokeAll(questions, waitNanos, NANOSECONDS);
        } catch (InterruptedException closed) {
            Thread.currentThread().interrupt();
            return new Answers(answers, null);
        }
        for (int i = 0; i < endpoints.size(); i++) {
            String cluster = answerOf(replies.get(i));
            if (cluster != null) {
                answers.put(endpoints.get(i), cluster);
            }
        }
        return new Answers(answers, answerOf(replies.getLast()));
    }

    private static @Nullable String answerOf(Future<String> reply) {
        return reply.state() == Future.State.SUCCESS ? reply.resultNow() : null;
    }

    /** Takes in the answers of one check, and returns the new {@link #refusal}. */
    synchronized @Nullable LockException review(Map<String, String> answers, @Nullable String ofConnection) {
        connected = ofConnection == null ? connected : ofConnection;
        clusters.values().removeIf(cluster -> !cluster.equals(agreed) || cluster.equals(UNUSED));
        clusters.putAll(answers);
        Map<String, List<String>> groups = clusters.keySet().stream().collect(Collectors.groupingBy(clusters::get));
        if (groups.size() > 1) {
            refusal = new LockConfigException(
                    "The servers of " + config + " are not one cluster, but " + groups.size() + ": " + groups.values()
                            + ". Each would grant the same lock. List the servers of one cluster only.");
        } else {
            agreed = groups.keySet().stream().findAny().orElse(connected);
            refusal = connected == null || connected.equals(agreed)
                    ? null
                    : new LockUnavailableException(
                            config + " now leads to another cluster, and this client is reconnecting.");
        }
        return refusal;
    }
}
