package dev.holdfast.jdbc;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import dev.holdfast.testbed.MariaDbServer;
import dev.holdfast.testbed.PostgresServer;
import dev.holdfast.testbed.SingleServer;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/** The databases under test. Tests that do not harm a server share one, which ends with this JVM. */
enum Db {
    MARIADB,
    POSTGRES;

    private static final Map<Db, SingleServer> SHARED = new ConcurrentHashMap<>();
    private static final AtomicInteger DATABASES = new AtomicInteger();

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

    static long count(String url, String from) {
        return Long.parseLong(sql(url, "SELECT COUNT(*) FROM " + from).get(0));
    }

    /** A namespace's rows in all tables. */
    static OptionalLong rows(String url, String namespace) {
        String names = "SELECT name FROM holdfast_lock UNION ALL SELECT name FROM holdfast_claim"
                + " UNION ALL SELECT name FROM holdfast_record";
        return OptionalLong.of(count(url, "(" + names + ") n WHERE name LIKE '" + namespace + "/%'"));
    }
}
