package dev.holdfast.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.holdfast.spi.StoreConfig;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** Dials that outlast their race, as TLS handshakes do in a JVM that is short of CPU. */
class DialRaceTest {
    private final CompletableFuture<Connection> handshake = new CompletableFuture<>();
    private final DialRace dials = new DialRace((StoreConfig) Proxy.newProxyInstance(
            StoreConfig.class.getClassLoader(),
            new Class<?>[] {StoreConfig.class},
            (_, method, _) -> Duration.ofMillis(method.getName().equals("timeout") ? 10_000 : 60)));

    @Test
    void aLateConnectionWinsTheNextRace() throws SQLException {
        try (Connection late = DriverManager.getConnection(Db.POSTGRES.shared().url())) {
            loseARace();
            CompletableFuture<Connection> unanswered = new CompletableFuture<>();
            Connections.Dial next = () -> {
                handshake.complete(late);
                return unanswered.join();
            };
            try {
                assertThat(dials.race(next, next)).isSameAs(late);
                assertThat(late.isClosed()).isFalse();
            } finally {
                unanswered.cancel(false);
            }
        }
    }

    @Test
    void aLateConnectionThatNoRaceWaitsForIsClosed() throws SQLException {
        try (Connection late = DriverManager.getConnection(Db.POSTGRES.shared().url())) {
            loseARace();
            handshake.complete(late);
            await().atMost(Db.PATIENCE).until(late::isClosed);
        }
    }

    private void loseARace() {
        assertThatThrownBy(() -> dials.race(handshake::join, () -> {
                    throw new SQLException("Timed out");
                }))
                .hasMessage("Timed out");
    }
}
