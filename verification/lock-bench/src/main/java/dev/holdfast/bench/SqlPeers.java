package dev.holdfast.bench;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import javax.sql.DataSource;
import net.javacrumbs.shedlock.core.LockConfiguration;
import net.javacrumbs.shedlock.core.LockProvider;
import net.javacrumbs.shedlock.provider.jdbctemplate.JdbcTemplateLockProvider;
import org.springframework.core.io.ClassPathResource;
import org.springframework.integration.jdbc.lock.DefaultLockRepository;
import org.springframework.integration.jdbc.lock.JdbcLockRegistry;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;
import org.springframework.jdbc.support.JdbcTransactionManager;

/** Spring Integration's and ShedLock's locks, each client on a HikariCP pool of the default size. */
final class SqlPeers {
    /** ShedLock cannot wait, so its callers try again as often as Spring's registry does by default. */
    private static final Duration RETRY = Duration.ofMillis(100);

    private SqlPeers() {}

    static List<Contender> on(String url) {
        String schema =
                "org/springframework/integration/jdbc/schema-" + (isPostgres(url) ? "postgresql" : "mysql") + ".sql";
        new ResourceDatabasePopulator(new ClassPathResource(schema)).execute(new DriverManagerDataSource(url));
        admin(url).execute("""
                CREATE TABLE shedlock (name VARCHAR(512) NOT NULL PRIMARY KEY, lock_until TIMESTAMP(3) NOT NULL,
                  locked_at TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP(3), locked_by VARCHAR(255) NOT NULL)""");
        admin(url).execute("CREATE TABLE bare_writes (name VARCHAR(64) NOT NULL PRIMARY KEY)");
        return List.of(
                Contender.peer("Spring JdbcLockRegistry", () -> spring(pool(url))),
                Contender.peer("ShedLock", () -> shedLock(pool(url))),
                Contender.floor(() -> floor(pool(url))));
    }

    /** Returns a template that opens a connection for each statement. */
    static JdbcTemplate admin(String url) {
        return new JdbcTemplate(new DriverManagerDataSource(url));
    }

    private static Client spring(HikariDataSource pool) {
        DefaultLockRepository repository = new DefaultLockRepository(pool);
        repository.setTransactionManager(new JdbcTransactionManager(pool));
        if (isPostgres(pool.getJdbcUrl())) {
            repository.setInsertQuery(repository.getInsertQuery() + " ON CONFLICT DO NOTHING");
        }
        repository.afterPropertiesSet();
        repository.afterSingletonsInstantiated();
        return Client.ofJdkLocks(new JdbcLockRegistry(repository, Contender.PEER_LEASE)::obtain, pool::close);
    }

    private static Client shedLock(HikariDataSource pool) {
        LockProvider provider = new JdbcTemplateLockProvider(JdbcTemplateLockProvider.Configuration.builder()
                .withJdbcTemplate(new JdbcTemplate(pool))
                .usingDbTime()
                .build());
        Locker once = names -> provider.lock(
                        new LockConfiguration(Instant.now(), names.get(0), Contender.PEER_LEASE, Duration.ZERO))
                .<AutoCloseable>map(lock -> lock::unlock)
                .orElse(null);
        Locker retrying = names -> {
            AutoCloseable held;
            while ((held = once.acquire(names)) == null) {
                Thread.sleep(RETRY.toMillis());
            }
            return held;
        };
        return new Client(Map.of(Kind.EXCLUSIVE, retrying, Kind.JDK, retrying, Kind.TRY, once), pool::close);
    }

    private static Client floor(HikariDataSource pool) {
        Locker writes = names -> {
            write(pool, "INSERT INTO bare_writes VALUES (?)", names.get(0));
            return () -> write(pool, "DELETE FROM bare_writes WHERE name = ?", names.get(0));
        };
        return new Client(Map.of(Kind.EXCLUSIVE, writes), pool::close);
    }

    private static void write(DataSource pool, String sql, String name) throws SQLException {
        try (Connection connection = pool.getConnection();
                PreparedStatement statement = connection.prepareStatement(sql)) {
            statement.setString(1, name);
            statement.executeUpdate();
        }
    }

    private static HikariDataSource pool(String url) {
        HikariConfig config = new HikariConfig();
        config.setJdbcUrl(url);
        if (!isPostgres(url)) {
            // HikariCP's advice for Connector/J.
            List.of(
                            "cachePrepStmts",
                            "useServerPrepStmts",
                            "useLocalSessionState",
                            "cacheResultSetMetadata",
                            "cacheServerConfiguration",
                            "elideSetAutoCommits")
                    .forEach(setting -> config.addDataSourceProperty(setting, "true"));
            config.addDataSourceProperty("prepStmtCacheSize", "250");
            config.addDataSourceProperty("prepStmtCacheSqlLimit", "2048");
        }
        return new HikariDataSource(config);
    }

    private static boolean isPostgres(String url) {
        return url.startsWith("jdbc:postgresql:");
    }
}
