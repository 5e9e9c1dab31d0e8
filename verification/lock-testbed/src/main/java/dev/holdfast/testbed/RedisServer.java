package dev.holdfast.testbed;

import java.nio.file.Path;
import java.util.Map;

/** One Redis server, with the default persistence: a crash loses what was written since the last snapshot. */
public final class RedisServer extends SingleServer {
    private RedisServer(Node node) {
        super(node);
    }

    /** Starts a server, with extra arguments such as {@code "--maxmemory", "8mb"}. */
    public static RedisServer start(String... arguments) {
        return new RedisServer(Docker.runs(arguments) ? container() : process(arguments));
    }

    private static Node container() {
        return new ContainerNode("redis:7.0", 6379, "Ready to accept connections", Map.of(), "redis-server");
    }

    /** Starts a server that {@link #process} described. */
    public static RedisServer start(LocalProcess process) {
        return new RedisServer(process);
    }

    /** Describes a server without starting it. A later argument overrides an earlier one. */
    public static LocalProcess process(String... arguments) {
        Path program = program();
        LocalProcess process = new LocalProcess("redis");
        return process.command(program, "--bind", "127.0.0.1", "--port", process.port())
                .arguments(arguments)
                .readyWhenLogged("Ready to accept connections");
    }

    /** Returns the executable, which {@code -Dtestbed.redis-server} can choose. */
    public static Path program() {
        return Program.find("redis-server", "redis-server", "valkey-server");
    }

    /** Returns a URL without the restart grace, so that a new server grants at once. */
    @Override
    public String url() {
        return plainUrl() + "?restart-grace=0";
    }

    /** Returns the URL with no options. */
    public String plainUrl() {
        return "redis://" + address();
    }
}
