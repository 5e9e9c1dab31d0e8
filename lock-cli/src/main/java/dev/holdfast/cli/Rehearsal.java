package dev.holdfast.cli;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/**
 * Loads the classes that commands need. The build runs it so that the JVM saves them in an archive, from which the
 * launcher starts faster. It reads no configuration, and connects only to loopback ports of its own.
 */
final class Rehearsal {
    /** Most of a client library is loaded before it finds that a server does not answer. */
    private static final List<String> URLS =
            List.of("redis://%s", "etcd://%s", "jdbc:mysql://%s/db", "jdbc:postgresql://%s/db");

    private Rehearsal() {}

    public static void main(String[] args) throws IOException, InterruptedException {
        Main.execute(new String[] {"run", "--help"});
        try (DemoStage stage = new DemoStage(Map.of());
                LockClient client = DemoStage.builder(stage.keys()).build();
                Hold hold = client.lock("rehearsal").acquire(Duration.ofSeconds(10))) {
            LockView.holders(client.list(hold.name())).print();
        }
        try (ServerSocket silent = new ServerSocket(0, 0, InetAddress.getByAddress(new byte[] {127, 0, 0, 1}))) {
            for (String url : URLS) {
                try {
                    LockClient.builder()
                            .url(url.formatted("127.0.0.1:" + silent.getLocalPort()))
                            .set("holdfast.timeout", "500ms")
                            .build()
                            .close();
                } catch (LockException expected) {
                    Exit.report(expected, false);
                }
            }
        }
        System.exit(Exit.OK);
    }
}
