package dev.holdfast.testbed;

import java.nio.file.Path;
import java.util.Map;

/** One etcd server, which {@code -Dtestbed.etcd} can choose. */
public final class EtcdServer extends SingleServer {
    private EtcdServer(Node node) {
        super(node);
    }

    /** Starts a server, with extra arguments such as {@code "--max-txn-ops=16"}. */
    public static EtcdServer start(String... arguments) {
        return new EtcdServer(Docker.runs(arguments) ? container() : process(arguments));
    }

    private static Node container() {
        return new ContainerNode(
                "quay.io/coreos/etcd:v3.5.21",
                2379,
                "serving client traffic insecurely",
                Map.of(),
                "etcd",
                "--listen-client-urls=http://0.0.0.0:2379",
                "--advertise-client-urls=http://127.0.0.1:2379");
    }

    /** Starts a server that {@link #process} described. */
    public static EtcdServer start(LocalProcess process) {
        return new EtcdServer(process);
    }

    /** Describes a server without starting it. A later argument overrides an earlier one. */
    public static LocalProcess process(String... arguments) {
        Path program = Program.find("etcd", "etcd-server");
        LocalProcess process = new LocalProcess("etcd");
        String clients = "http://" + process.address();
        String peers = "http://127.0.0.1:" + Ports.free();
        if (System.getProperty("os.arch", "").equals("aarch64")) {
            process.environment("ETCD_UNSUPPORTED_ARCH", "arm64");
        }
        return process.command(program, "--name=only", "--data-dir=data", "--initial-cluster=only=" + peers)
                .command("--listen-client-urls=" + clients, "--advertise-client-urls=" + clients)
                .command("--listen-peer-urls=" + peers, "--initial-advertise-peer-urls=" + peers)
                .arguments(arguments)
                .readyWhenLogged("ready to serve client requests");
    }

    @Override
    public String url() {
        return "etcd://" + address();
    }
}
