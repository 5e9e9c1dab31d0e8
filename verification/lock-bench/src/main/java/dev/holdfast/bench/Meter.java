package dev.holdfast.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.testbed.Deployment;
import dev.holdfast.testbed.Node;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.Objects;
import java.util.function.LongSupplier;
import java.util.regex.Pattern;
import org.springframework.jdbc.core.JdbcTemplate;

/** A store's own counters, summed over its servers. */
final class Meter {
    static final Meter NONE = new Meter(() -> 0, () -> 0);

    private final LongSupplier requests;
    private final LongSupplier entries;

    private Meter(LongSupplier requests, LongSupplier entries) {
        this.requests = requests;
        this.entries = entries;
    }

    /** Counts reads from sockets, since Redis's count of commands includes those inside scripts. */
    static Meter redis(Deployment servers) {
        return asking(servers, "INFO\r\n", "total_reads_processed:", "db\\d+:keys=");
    }

    static Meter zooKeeper(Deployment servers) {
        return asking(servers, "mntr", "zk_packets_received\t", "zk_znode_count\t");
    }

    static Meter etcd(Deployment servers) {
        return asking(
                servers,
                "GET /metrics HTTP/1.0\r\n\r\n",
                "grpc_server_msg_received_total\\S* ",
                "etcd_debugging_mvcc_keys_total ");
    }

    static Meter mariaDb(Deployment server) {
        return querying(
                SqlPeers.admin(server.url()),
                "SELECT variable_value FROM information_schema.global_status WHERE variable_name = 'QUESTIONS'");
    }

    static Meter postgres(Deployment server) {
        JdbcTemplate sql = SqlPeers.admin(server.url());
        sql.execute("CREATE EXTENSION pg_stat_statements");
        return querying(sql, "SELECT sum(calls) FROM pg_stat_statements(false)");
    }

    Meter plus(Meter other) {
        return new Meter(() -> requests() + other.requests(), () -> entries() + other.entries());
    }

    /** Returns how many requests the servers have received so far. */
    long requests() {
        return requests.getAsLong();
    }

    /** Returns how many keys, nodes or rows they hold now. */
    long entries() {
        return entries.getAsLong();
    }

    private static Meter querying(JdbcTemplate sql, String requests) {
        String tables = "SELECT table_name FROM information_schema.tables WHERE table_name LIKE 'holdfast%'";
        return new Meter(
                () -> count(sql, requests),
                () -> sql.queryForList(tables, String.class).stream()
                        .mapToLong(table -> count(sql, "SELECT count(*) FROM " + table))
                        .sum());
    }

    private static long count(JdbcTemplate sql, String query) {
        return Objects.requireNonNull(sql.queryForObject(query, Long.class));
    }

    private static Meter asking(Deployment servers, String question, String requestsLine, String entriesLine) {
        return new Meter(() -> sum(servers, question, requestsLine), () -> sum(servers, question, entriesLine));
    }

    /** Adds up the numbers in the servers' answers that follow {@code prefix}, a regular expression. */
    private static long sum(Deployment servers, String question, String prefix) {
        Pattern line = Pattern.compile("(?m)^" + prefix + "([0-9][0-9.e+]*)");
        return servers.nodes().stream()
                .flatMap(node -> line.matcher(ask(node, question)).results())
                .mapToLong(match -> (long) Double.parseDouble(match.group(1)))
                .sum();
    }

    private static String ask(Node node, String question) {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), node.port())) {
            socket.setSoTimeout(30_000);
            socket.getOutputStream().write(question.getBytes(UTF_8));
            socket.shutdownOutput();
            return new String(socket.getInputStream().readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException("Could not read the counters of " + node, e);
        }
    }
}
