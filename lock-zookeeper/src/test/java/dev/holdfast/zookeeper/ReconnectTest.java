package dev.holdfast.zookeeper;

import static dev.holdfast.zookeeper.Fixtures.LONG;
import static dev.holdfast.zookeeper.Fixtures.client;
import static dev.holdfast.zookeeper.Fixtures.eventually;
import static dev.holdfast.zookeeper.Fixtures.namespace;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.tck.FaultProxy;
import dev.holdfast.testbed.Relay;
import dev.holdfast.testbed.ZooKeeperServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** One server, and the default lease. */
@Tag("long")
class ReconnectTest {
    @Test
    void holdSurvivesAResetAndAnUnansweredDial() throws Exception {
        try (ZooKeeperServer server = ZooKeeperServer.start();
                ServerSocket mute = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
                FaultProxy proxy = FaultProxy.to(server.address());
                LockClient locks =
                        client("zookeeper://" + proxy.endpoint(), namespace()).build();
                Hold hold = locks.lock("a").acquire(LONG)) {
            mute.setSoTimeout((int) LONG.toMillis());
            proxy.moveTo("127.0.0.1:" + mute.getLocalPort());
            proxy.reset();
            try (Socket _ = acceptSessionsDial(mute)) {
                proxy.moveTo(server.address());
                eventually()
                        .during(Duration.ofSeconds(11))
                        .failFast(() -> !hold.isValid())
                        .until(hold::isValid);
            }
            assertThat(locks.inspect("a")).isPresent();
        }
    }

    /** As when a whole fleet makes its TLS handshakes with a server that has just started. */
    @Test
    void holdSurvivesAResetWhenEachDialTakesMoreThanASecond() throws Exception {
        try (ZooKeeperServer server = ZooKeeperServer.start();
                Relay slow = Relay.to(server.address(), () -> LockSupport.parkNanos(1_100_000_000));
                FaultProxy proxy = FaultProxy.to(server.address());
                LockClient locks =
                        client("zookeeper://" + proxy.endpoint(), namespace()).build();
                Hold hold = locks.lock("a").acquire(LONG)) {
            proxy.moveTo(slow.endpoint());
            proxy.reset();
            eventually()
                    .during(Duration.ofSeconds(11))
                    .failFast(() -> !hold.isValid())
                    .until(hold::isValid);
        }
    }

    private static Socket acceptSessionsDial(ServerSocket listener) throws IOException {
        while (true) {
            Socket socket = listener.accept();
            if (!new String(socket.getInputStream().readNBytes(4), UTF_8).equals("srvr")) {
                return socket;
            }
            socket.close();
        }
    }
}
