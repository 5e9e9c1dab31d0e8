package dev.holdfast.jdbc;

import dev.holdfast.Finding;
import dev.holdfast.LockConfigException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.jdbc.Step.Row;
import dev.holdfast.spi.StoreConfig;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What locks need of the server's settings and of the tables. An operator can change either under a running client. */
final class Requirements {
    private record Settings(String version, boolean readOnly, String neededToFlush, long connections) {}

    private final Database database;
    private final StoreConfig config;
    private final boolean allowsUnflushed;
    private volatile @Nullable String unmet;

    Requirements(Database database, StoreConfig config) {
        this.database = database;
        this.config = config;
        this.allowsUnflushed = config.booleanOption(JdbcBackend.ALLOW_UNFLUSHED, false);
    }

    void checkServer() throws SQLException {
        database.refuseReadOnly();
        String neededToFlush = settings().neededToFlush;
        if (!neededToFlush.isEmpty() && !allowsUnflushed) {
            throw refusal(config + " confirms commits before they are on disk, so a crash could give a lock two"
                    + " holders. Set " + neededToFlush + " on the server, or accept the risk with the option "
                    + JdbcBackend.ALLOW_UNFLUSHED + "=true.");
        }
    }

    /** Call it after {@link #checkServer}, once the tables exist. */
    void checkTables() throws SQLException {
        Tables tables = database.tables();
        List<String> defects = database.run("defects", Map.of("schema", tables.schema(), "prefix", tables.prefix()))
                .texts();
        if (!defects.isEmpty()) {
            throw refusal("Locks are not safe with " + tables + " of " + config + ". " + String.join(" ", defects));
        }
        unmet = null;
    }

    /** Fails if the last check did. It does no I/O. */
    void requireMet() {
        String reason = unmet;
        if (reason != null) {
            throw new LockUnavailableException(reason);
        }
    }

    List<Finding> diagnose() throws SQLException {
        Settings settings = settings();
        return List.of(
                Finding.ok("version", settings.version),
                settings.readOnly
                        ? Finding.error("primary", "The server is read-only", "Connect to the primary")
                        : Finding.ok("primary", "The server takes writes"),
                settings.neededToFlush.isEmpty()
                        ? Finding.ok("durability", "Grants are on disk before they are confirmed")
                        : Finding.error("durability", "A crash can forget grants", "Set " + settings.neededToFlush),
                Finding.ok("tables", "Locks are in " + database.tables()),
                database.takesOneRoundTrip()
                        ? Finding.ok("round trips", "Each transaction takes one")
                        : Finding.warning(
                                "round trips",
                                "Each statement takes one, since the DataSource refuses multi-statement queries",
                                "Give Holdfast the URL instead of the DataSource"),
                Finding.ok(
                        "connections",
                        "The server allows " + settings.connections + (database.isBehindPooler() ? ", pooled" : "")));
    }

    private LockConfigException refusal(String reason) {
        unmet = reason;
        return new LockConfigException(reason);
    }

    private Settings settings() throws SQLException {
        Row row = database.run("settings", Map.of()).rows().getFirst();
        return new Settings(row.text(0), row.number(1) != 0, row.text(2), row.number(3));
    }
}
