package dev.holdfast.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.LockConfigException;
import dev.holdfast.spi.StoreConfig;
import java.net.URLDecoder;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A {@code jdbc:} URL, its driver, and the driver's settings that Holdfast adds. */
final class DriverUrl {
    private static final String MYSQL = "jdbc:mysql:";
    private static final String POSTGRESQL = "jdbc:postgresql:";
    private static final Pattern ASKS_FOR_TLS = Pattern.compile(
            "(?i)[?&](sslmode=(required?|verify[-_]ca)|(useSSL|requireSSL|verifyServerCertificate)=(true|yes))(&|$)");

    /** The driver logs a URL of any other shape, with its password. */
    private static final Pattern POSTGRESQL_SHAPE =
            Pattern.compile("(?s)jdbc:postgresql:(?:(?!//)[^?]*|//(?:[^/@?]*/[^/@?]*)?)(?:\\?.*)?");

    private static final Pattern HOST_LIST = Pattern.compile("(?s)(jdbc:[\\w:+-]*//)([^/?]*)(.*)");
    private static final Pattern BETWEEN_HOSTS = Pattern.compile(",(?![^()]*\\))");
    private static final Pattern PLAIN_HOST = Pattern.compile("[\\w.:\\[\\]-]+");
    private static final Pattern DATABASE_PROPERTY = Pattern.compile("[?&(,]dbname=([^&),]+)");
    private static final Pattern DATABASE_PATH = Pattern.compile("//[^/?]*/([^?#]+)");
    private static final Pattern CURRENT_SCHEMA = Pattern.compile("[?&]currentSchema=([^&]*)");
    private static final Pattern IDENTIFIER = Pattern.compile("\"((?:[^\"]|\"\")*+)\"|[^\\s,]+");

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
            driver = driverFor(url, mysql ? "com.mysql.cj.jdbc.Driver" : "org.postgresql.Driver");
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
            // It has room for all that the server prepares, but not for the text of large batches.
            properties.put("prepStmtCacheSqlLimit", "1536");
            properties.put("prepStmtCacheSize", "64");
        } else {
            properties.put("ApplicationName", "holdfast");
        }
    }

    /**
     * DriverManager looks for drivers once in a JVM's life, which in a web server is before any application is deployed. An
     * application's own driver registers itself when its class is loaded.
     */
    private static Driver driverFor(String url, String usualClass) throws SQLException {
        try {
            return DriverManager.getDriver(url);
        } catch (SQLException unregistered) {
            try {
                Class.forName(usualClass);
            } catch (ClassNotFoundException absent) {
                throw unregistered;
            }
            return DriverManager.getDriver(url);
        }
    }

    /** Both drivers take "require TLS" to mean encryption with anyone. The last of a repeated setting counts. */
    static String verifyingTls(String url) {
        if (!ASKS_FOR_TLS.matcher(url).find()) {
            return url;
        }
        return url + (url.startsWith(MYSQL) ? "&sslMode=VERIFY_IDENTITY" : "&sslmode=verify-full");
    }

    /** The database that a MySQL URL names. */
    static @Nullable String databaseOf(@Nullable String url) {
        for (Pattern place : List.of(DATABASE_PROPERTY, DATABASE_PATH)) {
            Matcher found = place.matcher(Objects.requireNonNullElse(url, ""));
            if (found.find()) {
                return decode(found.group(1));
            }
        }
        return null;
    }

    /** The schemas that a PostgreSQL URL names, in order, up to {@code $user}, which differs between its clients. */
    static List<String> schemasOf(@Nullable String url) {
        String path = CURRENT_SCHEMA
                .matcher(Objects.requireNonNullElse(url, ""))
                .results()
                .map(found -> decode(found.group(1)))
                .reduce("", (_, later) -> later);
        return IDENTIFIER
                .matcher(path)
                .results()
                .map(name -> name.group(1) != null
                        ? name.group(1).replace("\"\"", "\"")
                        : name.group().toLowerCase(Locale.ROOT))
                .takeWhile(name -> !name.equals("$user"))
                .toList();
    }

    private static String decode(String text) {
        return URLDecoder.decode(text.replaceAll("%(?!\\p{XDigit}{2})", "%25"), UTF_8);
    }

    /** If a URL lists several hosts, a dial for each, made from a URL of that host alone. */
    static Map<String, Connections.Dial> hostsOf(String url, Function<String, Connections.Dial> dial) {
        Matcher parts = HOST_LIST.matcher(url);
        List<String> hosts =
                parts.matches() ? BETWEEN_HOSTS.splitAsStream(parts.group(2)).toList() : List.of();
        Map<String, Connections.Dial> dials = new HashMap<>();
        for (String host : hosts) {
            // Connector/J's longer forms of a host can have a password in them.
            String name = PLAIN_HOST.matcher(host).matches() ? host : "host " + (hosts.indexOf(host) + 1);
            dials.put(name, dial.apply(parts.group(1) + host + parts.group(3)));
        }
        return dials.size() > 1 ? dials : Map.of();
    }

    Map<String, Connections.Dial> hosts() {
        return hostsOf(url, one -> () -> connect(one));
    }

    boolean isMySql() {
        return scheme.equals(MYSQL);
    }

    String scheme() {
        return scheme;
    }

    Connection connect() throws SQLException {
        return connect(url);
    }

    private Connection connect(String target) throws SQLException {
        Connection connection = driver.connect(target, properties);
        if (connection == null) {
            throw new SQLException("The driver does not accept the URL");
        }
        return connection;
    }
}
