package dev.holdfast.jdbc;

import dev.holdfast.Finding;
import dev.holdfast.LockConfigException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.Request;
import dev.holdfast.spi.StoreConfig;
import dev.holdfast.spi.StoredClaim;
import dev.holdfast.spi.StoredRecord;
import java.lang.System.Logger.Level;
import java.sql.SQLException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * Puts the parts together on a thread for the heartbeat, and one for all else, which may hand a large batch's releases to
 * a third and its answers to a fourth. A fifth checks the address. {@link Claims} is the algorithm.
 */
final class JdbcStore implements LockStore {
    /** The most claims or names in one statement. */
    static final int BATCH = 256;

    private static final System.Logger LOG = System.getLogger(JdbcStore.class.getName());
    private static final Name READ_BY_HEARTBEAT = Name.reserved("control");
    private static final long CLOSE_MS = 500;
    private static final int MANY_CALLERS = 8;
    private static final long ADMISSION_PAUSE_MS = 200;
    private static final int CHECKS_PER_GRACE = 4;
    private static final Duration LONGEST_CHECK_PERIOD = Duration.ofSeconds(5);

    private final Connections connections;
    private final Database database;
    private final Keys keys;
    private final Lane work;
    private final Lane renewal;
    private final Lane releases;
    private final Lane answers;
    private final Lane checks;
    private final Requirements requirements;
    private final Server server;
    private final AddressCheck address;
    private final Sessions sessions;
    private final Sweeper sweeper;
    private final Queues queues;
    private final Notifications notifications;
    private final Heartbeat heartbeat;
    private final Places places;
    private final Claims claims;
    private final Records records;

    static JdbcStore open(StoreConfig config, Listener listener, Duration turn) {
        Connections connections = null;
        try {
            TableSearch search = TableSearch.of(config);
            CurrentServer current = new CurrentServer(listener::resync);
            connections = config.connection() instanceof DataSource source
                    ? new BorrowedConnection(source, config, current)
                    : new OwnPool(config, current);
            Database database = Database.over(connections, current, search);
            JdbcStore store = new JdbcStore(config, listener, connections, current, database, turn);
            store.start(config);
            connections = null;
            return store;
        } catch (SQLException e) {
            throw Fault.explain(e, config, true);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new LockUnavailableException("Interrupted while connecting to " + config);
        } finally {
            if (connections != null) {
                connections.close();
            }
        }
    }

    JdbcStore(
            StoreConfig config,
            Listener listener,
            Connections connections,
            CurrentServer current,
            Database database,
            Duration turn) {
        this.connections = connections;
        this.database = database;
        keys = new Keys(config.namespace());
        work = new Lane("work", config);
        renewal = new Lane("renew", config);
        releases = new Lane("release", config);
        answers = new Lane("answer", config);
        checks = new Lane("check", config);
        requirements = new Requirements(database, config);
        server = new Server(database, current, requirements, config);
        address = new AddressCheck(connections, current, database, config);
        sessions = new Sessions(database, server, requirements, config);
        sweeper = new Sweeper(database, work, sessions.lease());
        queues = new Queues(database, sessions, sweeper::expectDeadClaims);
        boolean canListen = database.dialect() == Dialect.POSTGRESQL_DIRECT;
        notifications =
                new Notifications(canListen && connections instanceof OwnPool pool ? pool : null, config.clientId());
        heartbeat = new Heartbeat(database, sessions, config.clientId(), sweeper::removeSoon);
        Waiters waiters = new Waiters(work, queues, sessions, listener, notifications);
        places = new Places(database, sessions, heartbeat, sweeper, work, config, turn);
        // PostgreSQL's releases do not wait for the disk, so there a second connection gains little.
        Lane aside = connections instanceof OwnPool && !database.dialect().isPostgres() ? releases : null;
        claims = new Claims(database, config, sessions, queues, waiters, heartbeat, sweeper, places, aside);
        records = new Records(database, keys);
    }

    static List<List<String>> batches(List<String> all) {
        List<List<String>> batches = new ArrayList<>();
        for (int from = 0; from < all.size(); from += BATCH) {
            batches.add(all.subList(from, Math.min(all.size(), from + BATCH)));
        }
        return batches;
    }

    void start(StoreConfig config) throws SQLException, InterruptedException {
        Duration left = server.admit().graceLeft();
        if (left.isPositive()) {
            LOG.log(
                    Level.INFO,
                    "Waiting {0} ms: the tables of {1} were last used on another server, whose holds may still be valid",
                    left.toMillis(),
                    config);
        }
        for (; left.isPositive(); left = server.admit().graceLeft()) {
            Thread.sleep(Math.min(left.toMillis() + 1, ADMISSION_PAUSE_MS));
        }
        // Here, so that the first claim does not spend its timeout on it.
        sessions.ensure();
        sweeper.start();
        long period = LONGEST_CHECK_PERIOD.toNanos();
        if (server.grace().isPositive()) {
            period = Math.min(period, server.grace().toNanos() / CHECKS_PER_GRACE);
            checks.repeat(address::follow, period);
        }
        work.repeat(this::recheck, period);
    }

    /** A client with no session may be at an empty database, where nothing can be read until the tables exist. */
    private void recheck() throws SQLException {
        try {
            if (sessions.current() == null) {
                server.admit();
            } else {
                requirements.checkServer();
                requirements.checkTables();
            }
        } catch (LockConfigException e) {
            LOG.log(Level.WARNING, e.getMessage());
        }
    }

    @Override
    public CompletableFuture<List<Outcome>> apply(List<Request> batch) {
        CompletableFuture<List<Outcome>> applied = work.call(() -> claims.apply(batch));
        // Whoever completes the future also wakes the callers, and the next batch should not wait for that.
        return batch.size() < MANY_CALLERS ? applied : applied.thenCompose(outcomes -> answers.call(() -> outcomes));
    }

    @Override
    public CompletableFuture<List<Outcome>> renew(List<Claim> held) {
        return renewal.call(() -> heartbeat.renew(held));
    }

    @Override
    public CompletableFuture<List<StoredClaim>> claims(Name name) {
        return work.call(() -> {
            Front queue = queues.whole(keys.of(name));
            int granted = queue.granted();
            List<StoredClaim> stored = new ArrayList<>();
            for (Front.Entry entry : queue.entries()) {
                boolean holds = stored.size() < granted;
                Claim claim = new Claim(name, entry.id(), entry.mode(), entry.details());
                Duration left = Duration.of(entry.microsLeft(), ChronoUnit.MICROS);
                stored.add(new StoredClaim(claim, holds, holds ? entry.token() : 0, left));
            }
            return stored;
        });
    }

    @Override
    public CompletableFuture<Page> names(String prefix, @Nullable String cursor) {
        return work.call(() -> {
            String low = keys.prefix() + Name.encode(prefix);
            String after = Objects.requireNonNullElse(cursor, "");
            Map<String, ?> range = Map.of("after", after, "low", low, "high", low + Keys.END, "most", BATCH);
            List<String> found = database.run("names", range).texts();
            return new Page(
                    found.stream().map(keys::name).toList(), found.size() < BATCH ? null : found.get(BATCH - 1));
        });
    }

    @Override
    public CompletableFuture<@Nullable StoredRecord> read(Name key) {
        return (key.equals(READ_BY_HEARTBEAT) ? renewal : work).<@Nullable StoredRecord>call(() -> records.read(key));
    }

    @Override
    public CompletableFuture<List<StoredRecord>> records() {
        return work.call(records::all);
    }

    @Override
    public CompletableFuture<Boolean> compareAndSet(
            Name key, @Nullable String expected, @Nullable String value, @Nullable Duration life) {
        return work.call(() -> records.compareAndSet(key, expected, value, life));
    }

    @Override
    public boolean hasOneSequence() {
        return true;
    }

    @Override
    public Assumptions assumptions() {
        return new Assumptions(List.of(), server.grace());
    }

    @Override
    public CompletableFuture<Map<String, String>> clusters() {
        return work.call(() -> connections.hosts().isEmpty()
                ? Map.of()
                : address.clusters(sessions.ensure().id()));
    }

    @Override
    public Duration lease() {
        return sessions.lease();
    }

    @Override
    public int maxBatch() {
        return BATCH;
    }

    @Override
    public CompletableFuture<List<Finding>> diagnose() {
        return work.call(requirements::diagnose);
    }

    @Override
    public void close() {
        notifications.close();
        CompletableFuture<Boolean> farewell = work.call(() -> {
            try (connections) {
                places.giveUpAll();
                sweeper.tidy();
                sessions.close();
                return true;
            }
        });
        work.close();
        renewal.close();
        releases.close();
        answers.close();
        checks.close();
        if (!farewell.exceptionally(failure -> false)
                .completeOnTimeout(false, CLOSE_MS, TimeUnit.MILLISECONDS)
                .join()) {
            // The server does not answer. Closing its connections can take as long, so nobody waits for that.
            Lane.thread("close", connections::close).start();
        }
    }
}
