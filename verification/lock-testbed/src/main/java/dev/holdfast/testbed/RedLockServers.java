package dev.holdfast.testbed;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.stream.Stream;

/** Independent Redis servers for RedLock. They save nothing, so one that is killed comes back empty. */
public final class RedLockServers implements Deployment {
    private final List<LocalProcess> servers;

    private RedLockServers(int count) {
        servers = Stream.generate(() -> RedisServer.process("--save", ""))
                .limit(count)
                .toList();
        try {
            servers.forEach(LocalProcess::launch);
            servers.forEach(LocalProcess::awaitReady);
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    /** Starts three servers. */
    public static RedLockServers start() {
        return start(3);
    }

    /** Starts this many servers. */
    public static RedLockServers start(int count) {
        return new RedLockServers(count);
    }

    /** Returns a URL without the restart grace, so that new servers grant at once. */
    @Override
    public String url() {
        return plainUrl() + "?restart-grace=0";
    }

    /** Returns the URL with no options, and so with the default restart grace. */
    public String plainUrl() {
        return servers.stream().map(Node::address).collect(joining(",", "redlock://", ""));
    }

    @Override
    public List<Node> nodes() {
        return List.copyOf(servers);
    }

    /** Returns the first server: none of them leads. */
    @Override
    public Node leader() {
        return servers.get(0);
    }

    @Override
    public void close() {
        servers.forEach(LocalProcess::close);
    }
}
