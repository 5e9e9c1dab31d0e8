package dev.holdfast.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import dev.holdfast.LockClient;
import dev.holdfast.testbed.MariaDbServer;
import dev.holdfast.testbed.PostgresServer;
import dev.holdfast.testbed.SingleServer;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/** The databases under test. Tests that do not harm a server share one, which ends with this JVM. */
enum Db {
    MARIADB,
    POSTGRES;

    private static final Map<Db, SingleServer> SHARED = new ConcurrentHashMap<>();
    private static final AtomicInteger DATABASES = new AtomicInteger();

    static final Duration PATIENCE = Duration.ofMinutes(1);
    static final String JAVA =
            Path.of(System.getProperty("java.home"), "bin", "java").toString();

    /** A client of a URL or a DataSource, with a timeout that suits a loaded machine. */
    static LockClient.Builder client(Object target) {
        LockClient.Builder builder =
                LockClient.builder().set("holdfast.timeout", "10s").set("holdfast.close-wait", "0");
        return target instanceof String url ? builder.url(url) : builder.connection(target);
    }

    /** Runs tasks on a thread each, and returns their results. */
    static <T> List<T> together(List<Callable<T>> tasks) throws Exception {
        ExecutorService threads = Executors.newCachedThreadPool();
        try {
            List<T> results = new ArrayList<>();
            for (Future<T> result : threads.invokeAll(tasks)) {
                results.add(result.get());
            }
            return results;
        } finally {
            threads.shutdown();
        }
    }

    /** Passes a proxy's call on. */
    static Object forward(Method method, Object target, Object[] arguments) throws Throwable {
        try {
            return method.invoke(target, arguments);
        } catch (InvocationTargetException e) {
            throw e.getCause();
        }
    }

    /** Runs a resource as the database's own client would. */
    void runFile(String url, String file) throws IOException {
        try (InputStream in = Db.class.getResourceAsStream(file)) {
            sql(url + pick("&allowMultiQueries=true", ""), new String(in.readAllBytes(), UTF_8));
        }
    }

    /** The server's identity as layout 1 spells it. */
    String serverId() {
        return pick(
                "CONCAT(@@server_id, '/', @@hostname, ':', @@port)",
                "'00000001/' || CAST(CAST('holdfast_server' AS regclass) AS oid)");
    }

    <T> T pick(T mariaDb, T postgres) {
        return this == MARIADB ? mariaDb : postgres;
    }

    SingleServer start(String... arguments) {
        return this == MARIADB ? MariaDbServer.start(arguments) : PostgresServer.start(arguments);
    }

    SingleServer shared() {
        return SHARED.computeIfAbsent(this, db -> db.start());
    }

    /** The URL of a new, empty database on the shared server. */
    String fresh() {
        String name = "test" + DATABASES.incrementAndGet();
        sql(shared().url(), "CREATE DATABASE " + name);
        return shared().url().replaceFirst("/\\w+\\?", "/" + name + "?");
    }

    /** The database that a URL names. */
    static String database(String url) {
        return url.replaceFirst(".*/(\\w+)\\?.*", "$1");
    }

    /** Creates a schema for a fresh URL, and returns its name. */
    String schema(String url, String name) {
        String schema = database(url) + "_" + name;
        String quote = pick("`", "\"");
        sql(url, "CREATE SCHEMA " + quote + schema.replace(quote, quote + quote) + quote);
        return schema;
    }

    /** A table and a condition, which give the statements that start with some words and are waiting for a row. */
    String blocked(String words) {
        return pick(
                "information_schema.processlist WHERE db = DATABASE() AND info LIKE '" + words + "%'"
                        + " /*M! AND time_ms > 20 */ /*!80000 AND EXISTS (SELECT 1 FROM performance_schema.data_lock_waits) */",
                "pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'");
    }

    /** Returns as soon as a claim waits for a lock row, which it does for a second at most. */
    void awaitBlockedClaim(String url) throws SQLException {
        String waiting = blocked("INSERT INTO %holdfast_lock");
        try (Connection watcher = DriverManager.getConnection(url)) {
            await().pollInterval(Duration.ofMillis(10))
                    .until(() -> !sql(watcher, "SELECT 1 FROM " + waiting).isEmpty());
        }
    }

    static HikariDataSource pool(String url, Consumer<HikariConfig> settings) {
        HikariConfig config = new HikariConfig();
        config.setJdbcUrl(url);
        config.setMaximumPoolSize(2);
        settings.accept(config);
        return new HikariDataSource(config);
    }

    /** Runs statements on a new connection, and returns the first column of the last one's rows. */
    static List<String> sql(String url, String... statements) {
        try (Connection connection = DriverManager.getConnection(url)) {
            return sql(connection, statements);
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    static List<String> sql(Connection connection, String... statements) throws SQLException {
        List<String> column = new ArrayList<>();
        for (String sql : statements) {
            try (Statement statement = connection.createStatement()) {
                column.clear();
                ResultSet rows = statement.execute(sql) ? statement.getResultSet() : null;
                while (rows != null && rows.next()) {
                    column.add(rows.getString(1));
                }
            }
        }
        return column;
    }

    /** The statement that inserts a name's lock row. */
    static String lockRow(String name) {
        return "INSERT INTO holdfast_lock (name, seq, id, session_id, mode, details) VALUES ('default/" + name
                + "', 1, '" + name + "', '', 0, '')";
    }

    static long count(String url, String from) {
        return Long.parseLong(sql(url, "SELECT COUNT(*) FROM " + from).get(0));
    }

    /** A namespace's rows in all tables. */
    static OptionalLong rows(String url, String namespace) {
        String names = "SELECT name FROM holdfast_lock UNION ALL SELECT name FROM holdfast_record";
        return OptionalLong.of(count(url, "(" + names + ") n WHERE name LIKE '" + namespace + "/%'"));
    }
}
