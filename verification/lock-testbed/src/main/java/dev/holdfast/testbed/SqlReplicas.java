package dev.holdfast.testbed;

import dev.holdfast.tck.FaultProxy;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.Statement;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/**
 * A SQL primary and one asynchronous, read-only replica. The database's JDBC driver must be on the class path. Nothing
 * fails over by itself: {@link #failOver} does it, once.
 */
public abstract class SqlReplicas implements Partitionable {
    private final Deque<AutoCloseable> parts = new ArrayDeque<>();
    private final SingleServer primary;
    private final FaultProxy link;
    private final SingleServer replica;
    private volatile boolean failedOver;

    private SqlReplicas(SingleServer primary) {
        this.primary = primary;
        parts.push(primary);
        try {
            link = FaultProxy.to(primary.address());
            parts.push(link);
            replica = startReplica(link.port());
            parts.push(replica);
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    /** Starts PostgreSQL with a streaming replica. */
    public static SqlReplicas postgres() {
        return new Postgres();
    }

    /** Starts MariaDB, or MySQL 8.0.23 or later, with a replica that follows its binary log. */
    public static SqlReplicas mariaDb() {
        return new MariaDb();
    }

    abstract SingleServer startReplica(int primaryPort);

    abstract boolean hasReplayed(SingleServer primary, SingleServer replica);

    abstract void promote(SingleServer replica);

    abstract String urlOption();

    /** Returns a URL of both servers, with which the driver follows a failover. */
    @Override
    public final String url() {
        return primary.url().replace(primary.address(), primary.address() + "," + replica.address()) + urlOption();
    }

    /** Returns the first primary. */
    public final SingleServer primary() {
        return primary;
    }

    /** Returns the replica. */
    public final SingleServer replica() {
        return replica;
    }

    /** Returns a URL of the replica alone. */
    public final String replicaUrl() {
        return replica.url();
    }

    /** Returns the first primary, and then the replica. */
    @Override
    public final List<Node> nodes() {
        return List.of(primary.leader(), replica.leader());
    }

    @Override
    public final Node leader() {
        return nodes().get(failedOver ? 1 : 0);
    }

    /** Waits until the replica has all that the primary has committed. */
    public final void awaitReplica() {
        ((LocalProcess) replica.leader()).await("catch up", () -> hasReplayed(primary, replica));
    }

    /** Stops replication, whichever node is named. */
    @Override
    public final void isolate(Node node) {
        link.refuse();
    }

    @Override
    public final void heal() {
        link.heal();
    }

    /** Kills the primary, which must stay dead, and promotes the replica with whatever it has received. */
    public final void failOver() {
        primary.leader().kill();
        promoteReplica();
    }

    /** Promotes the replica, and leaves the primary as it is. */
    public final void promoteReplica() {
        promote(replica);
        failedOver = true;
    }

    @Override
    public final void close() {
        while (!parts.isEmpty()) {
            Unchecked.run(parts.pop()::close);
        }
    }

    /** Runs a statement, and returns its first value, or an empty string. */
    private static String ask(SingleServer server, String sql) {
        return Unchecked.get(() -> {
            try (Connection connection = DriverManager.getConnection(server.url());
                    Statement statement = connection.createStatement()) {
                ResultSet rows = statement.execute(sql) ? statement.getResultSet() : null;
                return rows != null && rows.next() ? String.valueOf(rows.getString(1)) : "";
            }
        });
    }

    private static final class Postgres extends SqlReplicas {
        Postgres() {
            super(PostgresServer.start(PostgresServer.process("-c", "wal_keep_size=256MB")));
        }

        @Override
        SingleServer startReplica(int primaryPort) {
            String source = "host=127.0.0.1 port=%d user=%s password=%s"
                    .formatted(primaryPort, PostgresServer.USER, PostgresServer.PASSWORD);
            return PostgresServer.start(PostgresServer.withoutData("-c", "wal_retrieve_retry_interval=200ms")
                    .prepare(PostgresServer.program("pg_basebackup"), "-d", source, "-D", "data", "-RN", "-c", "fast"));
        }

        @Override
        boolean hasReplayed(SingleServer primary, SingleServer replica) {
            String position = ask(primary, "SELECT pg_current_wal_flush_lsn()");
            return ask(replica, "SELECT pg_last_wal_replay_lsn() >= '" + position + "'")
                    .equals("t");
        }

        @Override
        void promote(SingleServer replica) {
            ask(replica, "SELECT pg_promote()");
        }

        @Override
        String urlOption() {
            return "&targetServerType=primary&hostRecheckSeconds=0";
        }
    }

    private static final class MariaDb extends SqlReplicas {
        MariaDb() {
            super(start("--server-id=1", "--log-bin=binlog", "--sync-binlog=1"));
        }

        private static MariaDbServer start(String... arguments) {
            return MariaDbServer.start(MariaDbServer.process(arguments)
                    .command("--loose-gtid-mode=ON", "--loose-enforce-gtid-consistency=ON"));
        }

        private static String pick(SingleServer server, String mariaDb, String mySql) {
            return ask(server, "SELECT VERSION()").contains("MariaDB") ? mariaDb : mySql;
        }

        @Override
        SingleServer startReplica(int primaryPort) {
            MariaDbServer replica = start("--server-id=2", "--relay-log=relay");
            ask(replica, "SET GLOBAL read_only = 1");
            String follow = pick(replica, """
                    CHANGE MASTER TO MASTER_HOST = '127.0.0.1', MASTER_PORT = %d, MASTER_USER = '%s',
                    MASTER_PASSWORD = '%s', MASTER_CONNECT_RETRY = 1""", """
                    CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1', SOURCE_PORT = %d, SOURCE_USER = '%s',
                    SOURCE_PASSWORD = '%s', SOURCE_CONNECT_RETRY = 1, GET_SOURCE_PUBLIC_KEY = 1""");
            ask(replica, follow.formatted(primaryPort, MariaDbServer.USER, MariaDbServer.PASSWORD));
            ask(replica, "START REPLICA");
            return replica;
        }

        @Override
        boolean hasReplayed(SingleServer primary, SingleServer replica) {
            String position = ask(primary, pick(primary, "SELECT @@gtid_binlog_pos", "SELECT @@global.gtid_executed"));
            String function = pick(replica, "MASTER_GTID_WAIT", "WAIT_FOR_EXECUTED_GTID_SET");
            return ask(replica, "SELECT " + function + "('" + position + "', 1)")
                    .equals("0");
        }

        @Override
        void promote(SingleServer replica) {
            ask(replica, "STOP REPLICA");
            ask(replica, "RESET REPLICA ALL");
            ask(replica, "SET GLOBAL read_only = 0");
        }

        @Override
        String urlOption() {
            return "&failOverReadOnly=false&retriesAllDown=1&secondsBeforeRetrySource=0&queriesBeforeRetrySource=0";
        }
    }
}
