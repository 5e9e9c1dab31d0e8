package dev.holdfast.jdbc;

import dev.holdfast.BackendInfo;
import dev.holdfast.Capability;
import dev.holdfast.Consistency;
import dev.holdfast.spi.Backend;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.StoreConfig;
import java.util.Set;
import javax.sql.DataSource;

/** Locks on MySQL, MariaDB and PostgreSQL, from a {@code jdbc:} URL or the application's {@link DataSource}. */
public final class JdbcBackend implements Backend {
    static final String FAILOVER_GRACE = "failover-grace";
    static final String ALLOW_UNFLUSHED = "allow-unflushed-commits";
    static final String TLS_VERIFY = "tls-verify";
    static final String SCHEMA = "schema";
    static final String TABLE_PREFIX = "table-prefix";

    /** For {@link java.util.ServiceLoader}. */
    public JdbcBackend() {}

    @Override
    public BackendInfo info() {
        return new BackendInfo(
                "jdbc",
                Set.of("jdbc"),
                Consistency.DURABLE,
                Set.of(Capability.FAIR, Capability.SEMAPHORE),
                Set.of(FAILOVER_GRACE, ALLOW_UNFLUSHED, TLS_VERIFY, SCHEMA, TABLE_PREFIX));
    }

    @Override
    public boolean accepts(Object connection) {
        return connection instanceof DataSource;
    }

    @Override
    public LockStore open(StoreConfig config, LockStore.Listener listener) {
        return JdbcStore.open(config, listener, Places.TURN);
    }
}
