package dev.holdfast.testbed;

import java.io.File;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Two MariaDB servers in one Galera cluster. Both take writes. */
public final class Galera implements AutoCloseable {
    private final List<MariaDbServer> servers = new ArrayList<>();

    private Galera() {}

    /** Starts both, and returns once the second has the first one's data. */
    public static Galera start() {
        Galera cluster = new Galera();
        try {
            int first = Ports.free();
            cluster.add(first, "gcomm://");
            cluster.add(Ports.free(), "gcomm://127.0.0.1:" + first);
            return cluster;
        } catch (RuntimeException e) {
            cluster.close();
            throw e;
        }
    }

    /** Returns the server that founded the cluster, and then the one that joined it. */
    public List<MariaDbServer> servers() {
        return List.copyOf(servers);
    }

    @Override
    public void close() {
        servers.reversed().forEach(MariaDbServer::close);
    }

    /** Under root, the rsync that copies the data would become another user than the server, and could not write. */
    private void add(int groupPort, String seeds) {
        String options = "gmcast.listen_addr=tcp://127.0.0.1:%d;ist.recv_addr=127.0.0.1:%d;gcache.size=16M"
                .formatted(groupPort, Ports.free());
        servers.add(MariaDbServer.start(MariaDbServer.process(
                        "--wsrep-on=ON",
                        "--wsrep-provider=" + library(),
                        "--wsrep-provider-options=" + options,
                        "--wsrep-cluster-address=" + seeds,
                        "--wsrep-node-address=127.0.0.1:" + groupPort,
                        "--wsrep-sst-method=rsync",
                        "--wsrep-sst-receive-address=127.0.0.1:" + Ports.free(),
                        "--binlog-format=ROW",
                        "--innodb-autoinc-lock-mode=2")
                .unprivileged()
                .readyWhenLogged("Synchronized with group")));
    }

    private static String library() {
        return Stream.of("/usr/lib/galera/libgalera_smm.so", "/usr/lib64/galera-4/libgalera_smm.so")
                .filter(path -> new File(path).exists())
                .findFirst()
                .orElseThrow(() -> new IllegalStateException("Galera is missing. Install the package galera-4."));
    }
}
