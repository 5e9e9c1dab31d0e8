package dev.holdfast.jdbc;

import com.zaxxer.hikari.HikariDataSource;
import dev.holdfast.LockClient;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** The ways in which a client reaches a database. */
enum Route {
    MARIADB_URL(Db.MARIADB, false),
    MARIADB_POOL(Db.MARIADB, true),
    POSTGRES_URL(Db.POSTGRES, false),
    POSTGRES_POOL(Db.POSTGRES, true);

    /** The lease and the failover grace of a route's clients. */
    static final Duration LEASE = Duration.ofSeconds(3);

    final Db db;
    private final boolean pooled;

    Route(Db db, boolean pooled) {
        this.db = db;
        this.pooled = pooled;
    }

    static LockClient.Builder shortLeased(Object target) {
        return Db.client(target).lease(LEASE).set("holdfast.failover-grace", LEASE.toString());
    }

    Clients clients() {
        return new Clients(pooled);
    }

    /** Opens clients, and closes them and their pools. */
    static final class Clients implements AutoCloseable {
        private final boolean pooled;
        private final List<Runnable> closers = new ArrayList<>();

        private Clients(boolean pooled) {
            this.pooled = pooled;
        }

        LockClient open(String url) {
            return open(url, LEASE);
        }

        LockClient open(String url, Duration grace) {
            Object target = url;
            if (pooled) {
                HikariDataSource pool = Db.pool(url, settings -> {});
                closers.add(pool::close);
                target = pool;
            }
            LockClient client = shortLeased(target)
                    .set("holdfast.failover-grace", grace.toString())
                    .build();
            closers.add(client::close);
            return client;
        }

        @Override
        public void close() {
            closers.reversed().forEach(Runnable::run);
        }
    }
}
