package dev.holdfast.jdbc;

import dev.holdfast.jdbc.CurrentServer.Identity;
import dev.holdfast.spi.StoreConfig;
import java.lang.System.Logger.Level;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Finds out, over new connections, whether the address still leads to this client's server and to no rival one. */
final class AddressCheck {
    private static final System.Logger LOG = System.getLogger(AddressCheck.class.getName());
    private static final String THIS_CLUSTER = "this client's";
    private static final Duration LONGEST_SURVEY = Duration.ofSeconds(2);
    private static final Duration REPLICATION_PAUSE = Duration.ofMillis(20);

    private final Connections connections;
    private final CurrentServer server;
    private final Database database;
    private final StoreConfig config;

    AddressCheck(Connections connections, CurrentServer server, Database database, StoreConfig config) {
        this.connections = connections;
        this.server = server;
        this.database = database;
        this.config = config;
    }

    /**
     * Leaves a server that keeps its connections although the address now leads to another that takes writes. That one
     * grants after its grace, and the holds here must have ended by then. A dial that fails changes nothing.
     */
    void follow() throws SQLException {
        Identity atAddress = connections.useNew(Identity::of);
        if (!atAddress.equals(connections.use(Identity::of))) {
            LOG.log(
                    Level.WARNING,
                    "{0} now leads to another server. This client gives up its holds and follows.",
                    config);
            connections.dropAll();
            server.left();
        }
    }

    /**
     * The cluster of each host of the URL that takes writes. One that has this client's new session is this server, or is
     * replicated from it. Any other is a cluster of its own.
     */
    Map<String, String> clusters(String session) {
        Map<String, String> clusters = new ConcurrentHashMap<>();
        long deadline = System.nanoTime() + Math.min(config.timeout().toNanos() / 2, LONGEST_SURVEY.toNanos());
        List<Thread> surveys = connections.hosts().entrySet().stream()
                .map(host -> Lane.thread("survey", () -> {
                    try (Connection connection = host.getValue().open()) {
                        connection.setNetworkTimeout(
                                Runnable::run, (int) config.timeout().toMillis());
                        clusters.put(host.getKey(), clusterOf(connection, session, deadline));
                    } catch (SQLException | InterruptedException e) {
                        LOG.log(Level.DEBUG, "{0} takes no writes now", host.getKey());
                    }
                }))
                .toList();
        surveys.forEach(Thread::start);
        try {
            for (Thread survey : surveys) {
                survey.join(Duration.ofNanos(
                        deadline - System.nanoTime() + config.timeout().toNanos() / 4));
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        return Map.copyOf(clusters);
    }

    private String clusterOf(Connection connection, String session, long deadline)
            throws SQLException, InterruptedException {
        Identity identity = Identity.of(connection);
        connection.setAutoCommit(true);
        while (!has(connection, session)) {
            if (System.nanoTime() - deadline > 0) {
                return identity.id();
            }
            Thread.sleep(REPLICATION_PAUSE);
        }
        return THIS_CLUSTER;
    }

    private boolean has(Connection connection, String session) throws SQLException {
        try {
            Step found = database.step("session", Map.of("id", session));
            return !found.run(connection, database.dialect().oneOff()).rows().isEmpty();
        } catch (SQLException e) {
            if (Fault.of(e) != Fault.NO_TABLE) {
                throw e;
            }
            return false;
        }
    }
}
