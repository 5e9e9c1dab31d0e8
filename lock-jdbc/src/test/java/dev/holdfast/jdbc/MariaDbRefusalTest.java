package dev.holdfast.jdbc;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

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
