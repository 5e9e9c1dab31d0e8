package dev.holdfast.jdbc;

import com.zaxxer.hikari.HikariCredentialsProvider;
import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.pool.HikariPool;
import com.zaxxer.hikari.util.Credentials;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import javax.sql.DataSource;

/**
 * The application's HikariCP pool. Its connections can be half an hour old, so only one that is dialled beside it, with its
 * settings, shows where its address leads now, or why the server refuses it.
 */
record ApplicationPool(HikariDataSource source, HikariPool pool) {
    /** Call it on one of the store's threads, since a DataSource may route by its caller. */
    static Optional<ApplicationPool> behind(DataSource source) {
        try {
            HikariDataSource hikari =
                    source.isWrapperFor(HikariDataSource.class) ? source.unwrap(HikariDataSource.class) : null;
            return hikari != null && !hikari.isClosed() && hikari.getHikariPoolMXBean() instanceof HikariPool pool
                    ? Optional.of(new ApplicationPool(hikari, pool))
                    : Optional.empty();
        } catch (SQLException | RuntimeException cannotUnwrap) {
            return Optional.empty();
        }
    }

    Connection dial() throws SQLException {
        Credentials account = account();
        DataSource driver = pool.getUnwrappedDataSource();
        return account.getUsername() == null
                ? driver.getConnection()
                : driver.getConnection(account.getUsername(), account.getPassword());
    }

    /** Also runs the pool's first statement, which may choose a role. */
    Connection dialAndInitialize() throws SQLException {
        Connection connection = dial();
        try (Statement statement = connection.createStatement()) {
            if (source.getConnectionInitSql() != null) {
                statement.execute(source.getConnectionInitSql());
            }
            return connection;
        } catch (SQLException | RuntimeException e) {
            connection.close();
            throw e;
        }
    }

    Map<String, Connections.Dial> hosts() {
        if (source.getJdbcUrl() == null) {
            return Map.of();
        }
        Properties properties = new Properties();
        properties.putAll(source.getDataSourceProperties());
        Credentials account = account();
        Optional.ofNullable(account.getUsername()).ifPresent(user -> properties.put("user", user));
        Optional.ofNullable(account.getPassword()).ifPresent(password -> properties.put("password", password));
        return DriverUrl.hostsOf(source.getJdbcUrl(), one -> () -> DriverManager.getConnection(one, properties));
    }

    /** Has the pool replace each connection once it is idle. */
    void retireConnections() {
        pool.softEvictConnections();
    }

    private Credentials account() {
        HikariCredentialsProvider provider = source.getCredentialsProvider();
        return provider != null
                ? provider.getCredentials()
                : Credentials.of(source.getUsername(), source.getPassword());
    }
}
