package dev.holdfast.testbed;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** One ZooKeeper server in a child JVM. It grants sessions of 400 ms to 2 minutes. */
public final class ZooKeeperServer extends SingleServer {
    private ZooKeeperServer(Node node) {
        super(node);
    }

    /** Starts a server, with the settings that {@link #process} takes. */
    public static ZooKeeperServer start(String... settings) {
        return new ZooKeeperServer(process(settings));
    }

    /** Starts a server that {@link #process} described. */
    public static ZooKeeperServer start(LocalProcess process) {
        return new ZooKeeperServer(process);
    }

    /**
     * Describes a server without starting it. Its {@code dataDir} is the process's directory, so an ensemble's member
     * needs {@code process.write("myid", "1")}.
     *
     * @param settings JVM options, which start with {@code -}, and lines of {@code zoo.cfg}; both override the defaults
     */
    public static LocalProcess process(String... settings) {
        LocalProcess process = new LocalProcess("zookeeper");
        process.command(Path.of(System.getProperty("java.home"), "bin", "java"))
                .command("-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData")
                .command("-Dzookeeper.jmx.log4j.disable=true", "-cp", Unchecked.resource("zookeeper.classpath"));
        List<String> configuration = new ArrayList<>(List.of(
                "dataDir=" + process.directory(),
                "clientPortAddress=127.0.0.1",
                "clientPort=" + process.port(),
                "tickTime=200",
                "initLimit=100",
                "syncLimit=25",
                "maxSessionTimeout=120000",
                "maxClientCnxns=0",
                "admin.enableServer=false",
                "4lw.commands.whitelist=*"));
        for (String setting : settings) {
            if (setting.startsWith("-")) {
                process.command(setting);
            } else {
                configuration.add(setting);
            }
        }
        Path file = process.write("zoo.cfg", String.join("\n", configuration));
        return process.command("org.apache.zookeeper.server.quorum.QuorumPeerMain", file)
                .readyWhen(() -> ask(process, "srvr").contains("Mode: "));
    }

    /** Returns a server's answer to a four-letter command such as {@code mntr}, or "" if it gives none in 2 s. */
    public static String ask(Node node, String command) {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), node.port())) {
            socket.setSoTimeout(2000);
            socket.getOutputStream().write(command.getBytes(UTF_8));
            return new String(socket.getInputStream().readAllBytes(), UTF_8);
        } catch (IOException silent) {
            return "";
        }
    }

    @Override
    public String url() {
        return "zookeeper://" + address();
    }
}
