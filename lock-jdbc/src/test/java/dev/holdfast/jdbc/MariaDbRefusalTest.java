package dev.holdfast.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockConfigException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.testbed.SingleServer;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("long")
class MariaDbRefusalTest {
    @ParameterizedTest
    @ValueSource(strings = {"5.7.19", "5.5.68-MariaDB"})
    void anOldServerIsRefusedByItsVersion(String version) {
        try (SingleServer server = Db.MARIADB.start("--version=" + version)) {
            assertThatThrownBy(Db.client(server.url())::build)
                    .isInstanceOf(LockConfigException.class)
                    .hasMessageContaining("has version " + version);
        }
    }

    @Test
    void tiDbIsRefusedByName() {
        try (SingleServer server = Db.MARIADB.start("--version=5.7.19-TiDB-v7.5.0")) {
            assertThatThrownBy(Db.client(server.url())::build)
                    .isInstanceOf(LockConfigException.class)
                    .hasMessageContaining("is TiDB");
        }
    }

    @Test
    void aServerWithSafeUpdatesCreatesItsTablesAndSurvivesAFailover() {
        try (SingleServer server = Db.MARIADB.start("--sql-safe-updates=1", "--secure-timestamp=YES")) {
            Route.shortLeased(server.url()).build().close();
            Db.sql(server.url(), "SET GLOBAL server_id = 7");
            try (LockClient client = Route.shortLeased(server.url()).build();
                    Hold hold = client.lock("a").tryAcquire().orElseThrow()) {
                assertThat(hold.isValid()).isTrue();
            }
        }
    }

    @Test
    void aFullServerIsAnOutage() throws SQLException {
        List<Connection> others = new ArrayList<>();
        try (SingleServer server = Db.MARIADB.start("--max-connections=10")) {
            assertThatThrownBy(() -> {
                        while (others.size() < 20) {
                            others.add(DriverManager.getConnection(server.url()));
                        }
                    })
                    .hasMessageContaining("Too many connections");
            assertThatThrownBy(Db.client(server.url())::build)
                    .isInstanceOf(LockUnavailableException.class)
                    .hasMessageContaining("Too many connections");
        } finally {
            for (Connection other : others) {
                other.close();
            }
        }
    }
}
