package dev.holdfast.jdbc;

import dev.holdfast.LockConfigException;
import dev.holdfast.spi.StoreConfig;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.Objects;
import java.util.Properties;
import java.util.regex.Pattern;

/** A {@code jdbc:} URL, its driver, and the driver's settings that Holdfast adds. */
final class DriverUrl {
    private static final String MYSQL = "jdbc:mysql:";
    private static final String POSTGRESQL = "jdbc:postgresql:";
    private static final Pattern ASKS_FOR_TLS = Pattern.compile(
            "(?i)[?&](sslmode=(required?|verify[-_]ca)|(useSSL|requireSSL|verifyServerCertificate)=(true|yes))(&|$)");

    /** The driver logs a URL of any other shape, with its password. */
    private static final Pattern POSTGRESQL_SHAPE =
            Pattern.compile("(?s)jdbc:postgresql:(?:(?!//)[^?]*|//(?:[^/@?]*/[^/@?]*)?)(?:\\?.*)?");

    private final String scheme;
    private final String url;
    private final Driver driver;
    private final Properties properties = new Properties();

    DriverUrl(StoreConfig config) {
        if (!config.url().startsWith(MYSQL) && !config.url().startsWith(POSTGRESQL)) {
            throw new LockConfigException("Holdfast has no SQL for " + config + ". Use jdbc:postgresql://host/database,"
                    + " or jdbc:mysql://host/database for MySQL and MariaDB.");
        }
        boolean mysql = config.url().startsWith(MYSQL);
        if (!mysql && !POSTGRESQL_SHAPE.matcher(config.url()).matches()) {
            throw new LockConfigException("The URL of " + config + " must read jdbc:postgresql://host:port/database."
                    + " Give the user and the password in its query, or as the options username and password.");
        }
        scheme = mysql ? MYSQL : POSTGRESQL;
        url = config.booleanOption(JdbcBackend.TLS_VERIFY, true) ? verifyingTls(config.url()) : config.url();
        try {
            driver = DriverManager.getDriver(url);
        } catch (SQLException e) {
            throw new LockConfigException("No JDBC driver accepts " + config + ". Add "
                    + (mysql ? "com.mysql:mysql-connector-j" : "org.postgresql:postgresql")
                    + " to the application's dependencies; if it is there, check the URL's syntax.");
        }
        if (config.username() != null) {
            properties.put("user", config.username());
        }
        if (config.password() != null) {
            properties.put("password", config.password());
        }
        long millis = config.timeout().toMillis();
        String timeout = Long.toString(mysql ? millis : (millis + 999) / 1000);
        properties.put("connectTimeout", timeout);
        properties.put("socketTimeout", timeout);
        if (mysql) {
            properties.put("allowMultiQueries", "true");
            properties.put("useLocalSessionState", "true");
            properties.put("useServerPrepStmts", "true");
            properties.put("cachePrepStmts", "true");
            // Each size of batch is a statement of its own.
            properties.put("prepStmtCacheSqlLimit", "4096");
            properties.put("prepStmtCacheSize", "64");
        } else {
            properties.put("ApplicationName", "holdfast");
        }
    }

    /** Both drivers take "require TLS" to mean encryption with anyone. The last of a repeated setting counts. */
    static String verifyingTls(String url) {
        if (!ASKS_FOR_TLS.matcher(url).find()) {
            return url;
        }
        return url + (url.startsWith(MYSQL) ? "&sslMode=VERIFY_IDENTITY" : "&sslmode=verify-full");
    }

    String scheme() {
        return scheme;
    }

    Connection connect() throws SQLException {
        return Objects.requireNonNull(driver.connect(url, properties));
    }
}
