package dev.holdfast.testbed;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Named.named;

import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class ServersTest {
    static Stream<Named<Supplier<LocalProcess>>> servers() {
        return Stream.of(
                named("Redis", RedisServer::process),
                named("ZooKeeper", ZooKeeperServer::process),
                named("etcd", EtcdServer::process),
                named("MariaDB", MariaDbServer::process),
                named("PostgreSQL", PostgresServer::process));
    }

    @ParameterizedTest
    @MethodSource("servers")
    void restartsOnItsPortAndLeavesNothingBehind(Supplier<LocalProcess> description) {
        LocalProcess server = description.get();
        try (server) {
            server.start();
            assertThat(Ports.accepts(server.port())).isTrue();
            server.kill();
            assertThat(Ports.accepts(server.port())).isFalse();
            server.start();
            assertThat(Ports.accepts(server.port())).isTrue();
            server.pause();
        }
        assertThat(Ports.accepts(server.port())).isFalse();
        assertThat(server.directory()).doesNotExist();
    }
}
