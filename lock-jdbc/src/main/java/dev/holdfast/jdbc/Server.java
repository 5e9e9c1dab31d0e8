package dev.holdfast.jdbc;

import dev.holdfast.Finding;
import dev.holdfast.LockConfigException;
import dev.holdfast.jdbc.Step.Row;
import dev.holdfast.spi.StoreConfig;
import java.lang.System.Logger.Level;
import java.sql.SQLException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Decides whether this server may grant locks.
 *
 * <p>The tables remember which server last did. Another one, such as a promoted replica, may have missed claims whose
 * holders still count on them, and sequence numbers that became tokens. So the first client to notice ends every
 * session, starts a grace in which none opens, and raises the tokens.
 */
final class Server {
    private static final System.Logger LOG = System.getLogger(Server.class.getName());
    private static final int LAYOUT = 1;
    private static final Duration DEFAULT_GRACE = Duration.ofSeconds(10);

    /** The most claims that a promoted replica may have missed. */
    private static final long JUMP = 1L << 30;

    /** The base also follows the clock, for when the last jump was lost too, or the tables were made anew. */
    static final long CLAIMS_PER_SECOND = 1L << 14;

    private static final Pattern RELEASE = Pattern.compile("(\\d+)\\.(\\d+)");

    /**
     * A server that may grant locks.
     *
     * @param tokenBase what is added to its sequence numbers
     * @param graceLeft how long it must still wait
     */
    record Term(String serverId, long tokenBase, Duration graceLeft) {}

    private record Settings(String version, boolean readOnly, String neededToFlush, long connections) {}

    private final Database database;
    private final StoreConfig config;
    private final Duration grace;
    private final boolean allowsUnflushed;

    Server(Database database, StoreConfig config) {
        this.database = database;
        this.config = config;
        this.grace = config.durationOption(JdbcBackend.FAILOVER_GRACE, DEFAULT_GRACE);
        this.allowsUnflushed = config.booleanOption(JdbcBackend.ALLOW_UNFLUSHED, false);
        // A promoted replica may never have heard of this client, and then only the grace covers its holds.
        if (!grace.isZero() && config.lease().compareTo(grace) > 0) {
            throw new LockConfigException("A lease of " + config.lease().toMillis() + " ms could outlast the "
                    + grace.toMillis() + " ms for which " + config + " grants nothing after a failover. Raise "
                    + JdbcBackend.FAILOVER_GRACE + " to the longest lease on every client, or shorten the lease.");
        }
    }

    Duration grace() {
        return grace;
    }

    /** Checks the server, and creates the tables if they are absent. */
    Term admit() throws SQLException {
        Settings settings = settings();
        refuseOld(settings.version);
        if (settings.readOnly) {
            throw new SQLException("It is a replica, or in read-only mode", "25006");
        }
        if (!settings.neededToFlush.isEmpty() && !allowsUnflushed) {
            throw new LockConfigException(config + " confirms commits before they are on disk, so a"
                    + " crash could give a lock two holders. Set " + settings.neededToFlush
                    + " on the server, or accept"
                    + " the risk with the option " + JdbcBackend.ALLOW_UNFLUSHED + "=true.");
        }
        Row state = state();
        if (state.number(0) != LAYOUT) {
            throw new LockConfigException("The holdfast_ tables in " + config + " have layout " + state.number(0)
                    + ", but this release knows layout " + LAYOUT + ". Upgrade Holdfast.");
        }
        refuseUngranted();
        if (!state.isNull(2) && !state.text(1).equals(state.text(2))) {
            long graceMs = Math.max(grace.toMillis(), config.lease().toMillis());
            database.run("adopt", Map.of("graceMs", graceMs, "jump", JUMP, "perSecond", CLAIMS_PER_SECOND));
            if (!state.text(1).isEmpty()) {
                LOG.log(Level.WARNING, "Another server has taken over {0}. All earlier holds there are lost.", config);
            }
            state = state();
        }
        return new Term(state.text(1), state.number(4), Duration.of(Math.max(0, state.number(3)), ChronoUnit.MICROS));
    }

    List<Finding> diagnose() throws SQLException {
        Settings settings = settings();
        return List.of(
                Finding.ok("version", settings.version),
                settings.readOnly
                        ? Finding.error("primary", "The server is read-only", "Connect to the primary")
                        : Finding.ok("primary", "The server takes writes"),
                settings.neededToFlush.isEmpty()
                        ? Finding.ok("durability", "Grants are on disk before they are confirmed")
                        : Finding.error("durability", "A crash can forget grants", "Set " + settings.neededToFlush),
                database.takesOneRoundTrip()
                        ? Finding.ok("round trips", "Each transaction takes one")
                        : Finding.warning(
                                "round trips",
                                "Each statement takes one, since the DataSource refuses multi-statement queries",
                                "Give Holdfast the URL instead of the DataSource"),
                Finding.ok(
                        "connections",
                        "The server allows " + settings.connections + (database.isBehindPooler() ? ", pooled" : "")));
    }

    private void refuseOld(String version) {
        Matcher release = RELEASE.matcher(version);
        if (database.dialect().isPostgres() || !release.lookingAt()) {
            return;
        }
        int number = 100 * Integer.parseInt(release.group(1)) + Integer.parseInt(release.group(2));
        if (number < (database.dialect() == Dialect.MARIADB ? 1005 : 800)) {
            throw new LockConfigException(config + " has version " + version + ", but Holdfast needs MySQL 8.0, whose"
                    + " sequences survive a restart, or MariaDB 10.5, which has INSERT ... RETURNING.");
        }
    }

    private void refuseUngranted() throws SQLException {
        List<Row> denied = database.dialect().isPostgres()
                ? database.run("sequence-denied", Map.of()).rows()
                : List.of();
        if (!denied.isEmpty()) {
            throw new LockConfigException("This account cannot move Holdfast's sequence in " + config
                    + ", so a restore could make tokens fall. Run GRANT UPDATE ON SEQUENCE "
                    + denied.get(0).text(0) + " TO the account.");
        }
    }

    private Settings settings() throws SQLException {
        Row row = database.run("settings", Map.of()).rows().get(0);
        return new Settings(row.text(0), row.number(1) != 0, row.text(2), row.number(3));
    }

    /** The row of {@code holdfast_server}. The DDL writes it last, so it proves that all tables exist. */
    private Row state() throws SQLException {
        try {
            List<Row> rows = database.run("server", Map.of()).rows();
            if (!rows.isEmpty()) {
                return rows.get(0);
            }
        } catch (SQLException e) {
            // MySQL says "denied" of an absent table, to an account that has no right to it.
            if (Fault.of(e) != Fault.NO_TABLE && Fault.of(e) != Fault.DENIED) {
                throw e;
            }
        }
        try {
            database.createTables();
        } catch (SQLException e) {
            if (Fault.of(e) != Fault.DENIED) {
                throw e;
            }
            throw new LockConfigException("This account cannot use or create the holdfast_ tables in " + config
                    + ". Run dev/holdfast/jdbc/" + database.dialect().file("schema")
                    + " from the lock-jdbc jar, and give"
                    + " the account SELECT, INSERT, UPDATE and DELETE on the tables"
                    + (database.dialect().isPostgres() ? ", and UPDATE on the sequence holdfast_lock_seq_seq." : "."));
        }
        return database.run("server", Map.of()).rows().get(0);
    }
}
