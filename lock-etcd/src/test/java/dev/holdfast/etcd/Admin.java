package dev.holdfast.etcd;

import static dev.holdfast.etcd.Layout.bytes;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.testbed.Node;
import dev.holdfast.testbed.Program;
import io.etcd.jetcd.Client;
import io.etcd.jetcd.KeyValue;
import java.io.IOException;
import java.io.InputStream;
import java.net.Proxy;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;

/** An operator's view of one server, with etcd's own tools. */
final class Admin implements AutoCloseable {
    final Client client;
    private final String url;

    Admin(Node server) {
        url = "http://" + server.address();
        client = Client.builder().endpoints(url).build();
    }

    List<KeyValue> keys(String prefix) {
        return client.getKVClient().get(bytes(prefix), Queues.PREFIX).join().getKvs();
    }

    /** Writes a key, and returns the revision. */
    long put(String key, String value) {
        return client.getKVClient()
                .put(bytes(key), bytes(value))
                .join()
                .getHeader()
                .getRevision();
    }

    /** The sum of the server's metrics whose lines start with a text. */
    long metric(String start) throws IOException {
        try (InputStream in = URI.create(url + "/metrics")
                .toURL()
                .openConnection(Proxy.NO_PROXY)
                .getInputStream()) {
            return new String(in.readAllBytes(), UTF_8)
                    .lines()
                    .filter(line -> line.startsWith(start))
                    .mapToLong(line -> (long) Double.parseDouble(line.substring(line.lastIndexOf(' '))))
                    .sum();
        }
    }

    Process etcdctl(String... arguments) throws IOException {
        List<String> line = new ArrayList<>(
                List.of(Program.find("etcdctl", "etcd-client").toString(), "--endpoints=" + url, "--dial-timeout=30s"));
        line.addAll(List.of(arguments));
        return new ProcessBuilder(line).redirectErrorStream(true).start();
    }

    @Override
    public void close() {
        client.close();
    }
}
