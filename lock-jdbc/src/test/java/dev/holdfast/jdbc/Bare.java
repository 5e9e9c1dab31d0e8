package dev.holdfast.jdbc;

import dev.holdfast.spi.Claim;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.Request;
import dev.holdfast.spi.Request.Action;
import dev.holdfast.spi.StoreConfig;
import java.io.File;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import javax.sql.DataSource;

/** A store with no engine above it: nothing renews, re-checks or retries unless the test does. */
final class Bare implements AutoCloseable, LockStore.Listener {
    static final Duration LONG = Duration.ofMinutes(10);
    static final Duration SHORT = Duration.ofSeconds(2);

    final Map<String, Long> grants = new ConcurrentHashMap<>();
    final AtomicInteger resyncs = new AtomicInteger();
    final LockStore store;

    private final String clientId =
            HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong());
    private final AtomicLong ids = new AtomicLong();

    /** Opens a URL or a DataSource. */
    Bare(Object target, Duration lease) {
        this(target, lease, Places.TURN, System::nanoTime);
    }

    Bare(Object target, Duration lease, Duration turn, LongSupplier clock) {
        store = JdbcStore.open(new Config(target, lease, clientId, clock), this, turn);
    }

    /** Opens a DataSource, with one round trip for each statement of this dialect. */
    Bare(DataSource source, Dialect dialect) throws SQLException {
        Config config = new Config(source, LONG, clientId, System::nanoTime);
        CurrentServer server = new CurrentServer(this::resync);
        Connections connections = new BorrowedConnection(source, config, server);
        TableSearch search = TableSearch.of(config);
        Tables tables = connections.use(connection -> search.find(dialect, connection, Step.Tuning.NONE));
        Database database = new Database(connections, server, search, tables, false, false);
        store = new JdbcStore(config, this, connections, server, database, Places.TURN);
    }

    Claim claim(String name, Mode mode) {
        return new Claim(Name.of(name), clientId + "." + ids.incrementAndGet(), mode, "who='\\\"?;--:x");
    }

    Claim claim(String name) {
        return claim(name, Mode.EXCLUSIVE);
    }

    Outcome send(Action action, Claim claim) {
        return send(action, List.of(claim)).get(0);
    }

    List<Outcome> send(Action action, List<Claim> claims) {
        return store.apply(claims.stream()
                        .map(claim -> new Request(action, claim, 0))
                        .toList())
                .join();
    }

    Outcome sendInTurn(Action action, Claim claim, long lastToken) {
        return store.apply(List.of(new Request(action, claim, lastToken, true)))
                .join()
                .get(0);
    }

    Outcome renew(Claim claim) {
        return store.renew(List.of(claim)).join().get(0);
    }

    @Override
    public void granted(String claimId, long token) {
        grants.put(claimId, token);
    }

    @Override
    public void wake(String claimId) {}

    @Override
    public void gone(String claimId) {}

    @Override
    public void resync() {
        resyncs.incrementAndGet();
    }

    @Override
    public void close() {
        store.close();
    }

    private record Config(Object target, Duration lease, String clientId, LongSupplier clock) implements StoreConfig {
        @Override
        public Object connection() {
            return target instanceof String ? null : target;
        }

        @Override
        public String url() {
            return target instanceof String url ? url : "";
        }

        @Override
        public String scheme() {
            return "jdbc";
        }

        @Override
        public List<String> endpoints(int defaultPort) {
            return List.of();
        }

        @Override
        public String path() {
            return "";
        }

        @Override
        public String username() {
            return null;
        }

        @Override
        public String password() {
            return null;
        }

        @Override
        public String option(String key) {
            return null;
        }

        @Override
        public Duration durationOption(String key, Duration fallback) {
            return key.equals(JdbcBackend.FAILOVER_GRACE) && lease.compareTo(fallback) > 0 ? lease : fallback;
        }

        @Override
        public boolean booleanOption(String key, boolean fallback) {
            return fallback;
        }

        @Override
        public File fileOption(String key) {
            return null;
        }

        @Override
        public boolean nativeLayout() {
            return false;
        }

        @Override
        public String namespace() {
            return "default";
        }

        @Override
        public Duration timeout() {
            return Duration.ofSeconds(30);
        }

        @Override
        public long nanoTime() {
            return clock.getAsLong();
        }

        @Override
        public String redact(String text) {
            return text;
        }
    }
}
