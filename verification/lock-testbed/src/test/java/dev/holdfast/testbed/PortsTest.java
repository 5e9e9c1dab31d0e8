package dev.holdfast.testbed;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

class PortsTest {
    @Test
    void aPortInUseIsNotFree() throws IOException {
        try (ServerSocket taken = listen(Ports.free())) {
            assertThat(Ports.canBind(taken.getLocalPort())).isFalse();
        }
    }

    @Test
    void aFreePortCanBeBoundAtOnceWhileProcessesStart() throws IOException {
        AtomicBoolean done = new AtomicBoolean();
        CompletableFuture<Void> starter = CompletableFuture.runAsync(() -> {
            while (!done.get()) {
                Unchecked.get(() -> new ProcessBuilder("true").start().waitFor());
            }
        });
        try {
            for (int i = 0; i < 2000; i++) {
                try (ServerSocket socket = listen(Ports.free())) {
                    assertThat(socket.isBound()).isTrue();
                }
            }
        } finally {
            done.set(true);
            starter.join();
        }
    }

    private static ServerSocket listen(int port) throws IOException {
        return new ServerSocket(port, 1, InetAddress.getLoopbackAddress());
    }
}
