package dev.holdfast.jdbc;

import dev.holdfast.LockConfigException;
import dev.holdfast.jdbc.Step.Row;
import dev.holdfast.spi.StoreConfig;
import java.lang.System.Logger.Level;
import java.sql.SQLException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether this server may grant locks.
 *
 * <p>The tables remember which server last did. Another one, such as a promoted replica, may have missed claims whose
 * holders still count on them, and sequence numbers that became tokens. So once a {@link Takeover} is due, a client ends
 * every session, sets a grace in which none opens, and raises the tokens. One thread uses it.
 */
final class Server {
    private static final System.Logger LOG = System.getLogger(Server.class.getName());
    private static final int LAYOUT = 1;
    private static final Duration DEFAULT_GRACE = Duration.ofSeconds(10);

    /** The most claims that a promoted replica may have missed. */
    private static final long JUMP = 1L << 30;

    /** The base also follows the clock, for when the last jump was lost too, or the tables were made anew. */
    static final long CLAIMS_PER_SECOND = 1L << 14;

    /**
     * A server that may grant locks.
     *
     * @param tokenBase what is added to its sequence numbers
     * @param graceLeft how long it must still wait
     * @param serverChanges {@link CurrentServer#changes} before it was checked
     */
    record Term(String serverId, long tokenBase, Duration graceLeft, long serverChanges) {}

    /**
     * What {@code holdfast_server} says, and the sessions as they were just before.
     *
     * @param serverId the last server to grant, as sessions name it; empty if none has
     * @param stored the same server's full identity
     * @param isThisServer whether that is the one that answered
     */
    private record State(
            String serverId, String stored, boolean isThisServer, Duration graceLeft, long base, List<Row> sessions) {}

    private final Database database;
    private final CurrentServer current;
    private final Requirements requirements;
    private final StoreConfig config;
    private final Duration grace;
    private @Nullable Takeover takeover;

    Server(Database database, CurrentServer current, Requirements requirements, StoreConfig config) {
        this.database = database;
        this.current = current;
        this.requirements = requirements;
        this.config = config;
        this.grace = config.durationOption(JdbcBackend.FAILOVER_GRACE, DEFAULT_GRACE);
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

    /** Whether the connections still lead to the server of this term. */
    boolean isCurrent(Term term) {
        return term.serverChanges == current.changes();
    }

    /** Checks the server, and creates the tables if they are absent. */
    Term admit() throws SQLException {
        long changes = current.changes();
        requirements.checkServer();
        State state = stateOrCreate();
        requirements.checkTables();
        while (!state.isThisServer) {
            long graceMs = 0;
            if (!state.serverId.isEmpty()) {
                Takeover watch = watch(state, changes);
                if (!isDue(watch, state)) {
                    return new Term(state.serverId, state.base, watch.left(), changes);
                }
                graceMs = watch.left().toMillis() + 1;
                LOG.log(Level.WARNING, "Another server has taken over {0}. All earlier holds there are lost.", config);
            }
            database.run(
                    "adopt",
                    Map.of("seen", state.stored, "graceMs", graceMs, "jump", JUMP, "perSecond", CLAIMS_PER_SECOND));
            takeover = null;
            state = stateOrCreate();
        }
        takeover = null;
        return new Term(
                state.serverId, state.base, state.graceLeft.isNegative() ? Duration.ZERO : state.graceLeft, changes);
    }

    private Takeover watch(State state, long changes) {
        if (takeover == null || !takeover.covers(state.stored, changes)) {
            Duration least = grace.isZero() ? config.lease() : grace;
            takeover = new Takeover(state.stored, changes, state.sessions, state.graceLeft, least);
        }
        return takeover;
    }

    private boolean isDue(Takeover watch, State state) throws SQLException {
        try {
            return watch.isDue(state.sessions);
        } catch (SQLException secondWriter) {
            takeover = null;
            throw secondWriter;
        }
    }

    /** The DDL writes the row of {@code holdfast_server} last, so it proves that all tables exist. */
    private State stateOrCreate() throws SQLException {
        try {
            State state = state();
            if (state != null) {
                return state;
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
            Tables tables = database.tables();
            throw new LockConfigException("This account cannot use or create " + tables + " of " + config
                    + ". If they are absent, run dev/holdfast/jdbc/"
                    + database.dialect().file("schema")
                    + " from the lock-jdbc jar. Give the account SELECT, INSERT, UPDATE and DELETE on the tables"
                    + (database.dialect().isPostgres()
                            ? ", USAGE on the schema, and UPDATE on the sequence " + tables.prefix() + "lock_seq_seq."
                            : "."));
        }
        State created = state();
        if (created == null) {
            throw new SQLException("The tables were emptied while they were being created");
        }
        return created;
    }

    private @Nullable State state() throws SQLException {
        Step sessions = database.step("sessions", Map.of());
        Step server = database.step("server", Map.of());
        database.run(List.of(sessions, server));
        if (server.rows().isEmpty()) {
            return null;
        }
        Row row = server.rows().getFirst();
        if (row.number(0) != LAYOUT) {
            throw new LockConfigException("In " + config + ", " + database.tables() + " have layout " + row.number(0)
                    + ", but this release knows layout " + LAYOUT + ". Upgrade Holdfast.");
        }
        if (row.isNull(3)) {
            throw Fault.readOnly();
        }
        Duration graceLeft = Duration.of(row.number(4), ChronoUnit.MICROS);
        return new State(
                row.text(1), row.text(2), row.text(2).equals(row.text(3)), graceLeft, row.number(5), sessions.rows());
    }
}
