package dev.holdfast.zookeeper;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.holdfast.LockConfigException;
import dev.holdfast.LockException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.spi.StoreConfig;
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
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Checks that the URL's endpoints and the open connection all lead to one cluster, and refuses locks while they do not.
 *
 * <p>An open connection stays with the old cluster when an address is moved, while other clients reach the new one and
 * grant there after a lease. So this dials every endpoint afresh, several times a lease. A silent endpoint counts as what it
 * was when all last agreed: other clients may still reach it, and an outage must not lead this one to a stray server.
 */
final class ClusterCheck {
    /** The identity of a cluster that Holdfast has not used yet. It is about to change, so it is never remembered. */
    static final String UNUSED = "unused";

    private static final System.Logger LOG = System.getLogger(ClusterCheck.class.getName());
    private static final long SECOND = 1_000_000_000;

    /** Reads a cluster's identity. The reads block, and throw if there is no answer. */
    interface Probe {
        List<String> endpoints();

        String clusterOfConnection() throws Exception;

        /** Asks over a new connection. */
        String clusterAt(String endpoint) throws Exception;

        void reconnect();
    }

    private final StoreConfig config;
    private final Probe probe;
    private final Runnable onRefusal;
    private final ExecutorService threads = Executors.newCachedThreadPool(
            Thread.ofPlatform().name("holdfast-zookeeper-check").daemon().factory());
    private final Map<String, String> clusters = new TreeMap<>();
    private @Nullable String agreed;
    private @Nullable String connected;
    private volatile @Nullable LockException refusal;

    ClusterCheck(StoreConfig config, Probe probe, Runnable onRefusal) {
        this.config = config;
        this.probe = probe;
        this.onRefusal = onRefusal;
    }

    void start(Duration lease) {
        threads.execute(() -> {
            while (!threads.isShutdown()) {
                try {
                    Thread.sleep(lease.dividedBy(5));
                    check(Math.max(SECOND, lease.toNanos() / 4));
                } catch (InterruptedException closed) {
                    return;
                } catch (RuntimeException | Error e) {
                    LOG.log(System.Logger.Level.DEBUG, "Could not check the servers of " + config, e);
                }
            }
        });
    }

    /** Why this client may hold nothing; null if it may. */
    @Nullable
    LockException refusal() {
        return refusal;
    }

    /** Checks now, and gives the cluster of each endpoint that answers soon. */
    CompletableFuture<Map<String, String>> clusters() {
        if (probe.endpoints().size() == 1) {
            return CompletableFuture.completedFuture(Map.of());
        }
        return CompletableFuture.supplyAsync(
                () -> check(Math.min(2 * SECOND, config.timeout().toNanos() / 2)), threads);
    }

    void close() {
        threads.shutdownNow();
    }

    private Map<String, String> check(long waitNanos) {
        List<String> endpoints = probe.endpoints();
        List<Callable<String>> questions = new ArrayList<>();
        endpoints.forEach(endpoint -> questions.add(() -> probe.clusterAt(endpoint)));
        questions.add(probe::clusterOfConnection);
        List<Future<String>> replies;
        try {
            replies = threads.invokeAll(questions, waitNanos, NANOSECONDS);
        } catch (InterruptedException closed) {
            Thread.currentThread().interrupt();
            return Map.of();
        }
        Map<String, String> answers = new HashMap<>();
        for (int i = 0; i < endpoints.size(); i++) {
            String cluster = answerOf(replies.get(i));
            if (cluster != null) {
                answers.put(endpoints.get(i), cluster);
            }
        }
        LockException refused = review(answers, answerOf(replies.getLast()));
        if (refused != null) {
            onRefusal.run();
        }
        if (refused instanceof LockUnavailableException) {
            probe.reconnect();
        }
        return Map.copyOf(answers);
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
