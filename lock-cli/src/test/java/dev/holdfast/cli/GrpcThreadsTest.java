package dev.holdfast.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.etcd.jetcd.ByteSequence;
import io.etcd.jetcd.Client;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class GrpcThreadsTest {
    /** The client stays open, so gRPC would never end its threads by itself. */
    @Test
    void endsTheEventLoopsOfEtcdsClient() throws Exception {
        try (ServerSocket silent = new ServerSocket(0, 0, InetAddress.getByAddress(new byte[] {127, 0, 0, 1}));
                Client client = Client.builder()
                        .target("ip:///127.0.0.1:" + silent.getLocalPort())
                        .build()) {
            silent.setSoTimeout(60_000);
            var _ = client.getKVClient().get(ByteSequence.from(new byte[] {1}));
            try (Socket accepted = silent.accept()) {
                assertThat(accepted.isConnected() && GrpcThreads.exist()).isTrue();
                GrpcThreads.end();
                await().atMost(Duration.ofSeconds(60)).until(() -> !GrpcThreads.exist());
            }
        }
    }
}
