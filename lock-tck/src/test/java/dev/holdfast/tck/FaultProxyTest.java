package dev.holdfast.tck;

import static dev.holdfast.tck.Time.BRIEF;
import static dev.holdfast.tck.Time.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class FaultProxyTest {
    private ServerSocket listener;
    private FaultProxy proxy;
    private Socket client;
    private Socket server;

    @BeforeEach
    void connect() throws IOException {
        listener = new ServerSocket(0, 8, InetAddress.getByAddress(new byte[] {127, 0, 0, 1}));
        proxy = FaultProxy.to("127.0.0.1:" + listener.getLocalPort());
        client = new Socket(listener.getInetAddress(), proxy.port());
        server = listener.accept();
    }

    @AfterEach
    void disconnect() throws IOException {
        client.close();
        server.close();
        proxy.close();
        listener.close();
    }

    @Test
    void cutHoldsBackDataAndTheCloseUntilHealed() throws IOException {
        proxy.cut();
        client.getOutputStream().write(1);
        client.close();
        assertSilent(server);
        proxy.heal();
        assertThat(read(server)).isEqualTo(1);
        assertThat(read(server)).isEqualTo(-1);
    }

    @Test
    void oneWayCutLeavesTheOtherWayOpen() throws IOException {
        proxy.cutReplies();
        server.getOutputStream().write(2);
        client.getOutputStream().write(1);
        assertThat(read(server)).isEqualTo(1);
        assertSilent(client);
        proxy.heal();
        assertThat(read(client)).isEqualTo(2);
    }

    @Test
    void droppedReplyNeverArrives() throws IOException {
        proxy.dropReplies();
        client.getOutputStream().write(1);
        assertThat(read(server)).isEqualTo(1);
        server.getOutputStream().write(2);
        server.close();
        assertThat(read(client)).isEqualTo(-1);
    }

    @Test
    void delayMakesDataLate() throws IOException {
        proxy.delay(BRIEF);
        long start = System.nanoTime();
        client.getOutputStream().write(1);
        assertThat(read(server)).isEqualTo(1);
        assertThat(Time.since(start)).isGreaterThanOrEqualTo(BRIEF);
    }

    @Test
    void refusalResetsOldAndNewConnections() {
        proxy.refuse();
        assertThatThrownBy(() -> read(client)).isInstanceOf(SocketException.class);
        assertThatThrownBy(() -> {
                    try (Socket another = new Socket(listener.getInetAddress(), proxy.port())) {
                        read(another);
                    }
                })
                .isInstanceOf(SocketException.class);
    }

    private static int read(Socket socket) throws IOException {
        socket.setSoTimeout((int) PATIENCE.toMillis());
        return socket.getInputStream().read();
    }

    private static void assertSilent(Socket socket) throws IOException {
        socket.setSoTimeout(200);
        assertThatThrownBy(() -> socket.getInputStream().read()).isInstanceOf(SocketTimeoutException.class);
    }
}
