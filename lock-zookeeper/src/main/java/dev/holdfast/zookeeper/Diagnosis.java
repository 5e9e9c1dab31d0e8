package dev.holdfast.zookeeper;

import dev.holdfast.Finding;
import dev.holdfast.spi.Name;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.stream.Collectors;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.client.FourLetterWordMain;
import org.apache.zookeeper.client.ZKClientConfig;
import org.apache.zookeeper.common.X509Exception;
import org.apache.zookeeper.data.ACL;

/** What an operator should know about the servers. */
final class Diagnosis {
    private Diagnosis() {}

    static Finding members(int count) {
        if (count < 3) {
            return Finding.warning(
                    "replication",
                    count == 0 ? "One standalone server" : "An ensemble of " + count,
                    "Run 3 or 5 servers, so that locking outlives one of them");
        }
        return Finding.ok("replication", "An ensemble of " + count);
    }

    static Finding session(Duration asked, Duration granted, boolean own) {
        String message = "The session timeout is " + granted.toMillis() + " ms";
        if (asked.toMillis() == granted.toMillis()) {
            return Finding.ok("session", message);
        }
        return Finding.warning(
                "session",
                message + ", not the " + asked.toMillis() + " ms of the lease setting",
                own
                        ? "Choose a lease between the servers' minSessionTimeout and maxSessionTimeout"
                        : "The CuratorFramework's sessionTimeoutMs decides; set it and the lease alike");
    }

    static Finding privileges(List<ACL> acl, String root) {
        int harmful = ZooDefs.Perms.ALL & ~ZooDefs.Perms.READ;
        if (acl.stream()
                .anyMatch(entry ->
                        entry.getId().equals(ZooDefs.Ids.ANYONE_ID_UNSAFE) && (entry.getPerms() & harmful) != 0)) {
            return Finding.warning(
                    "privileges",
                    "Any client of the servers can change the locks under " + Name.quote(root),
                    "Give every client a username and password, and restrict that tree with setAcl -R");
        }
        return Finding.ok("privileges", "An ACL protects " + Name.quote(root));
    }

    /** Asks each server for its version and role. The library's call blocks, so each gets a thread. */
    static CompletableFuture<List<Finding>> servers(Connection connection, Duration timeout) {
        Executor threads =
                Thread.ofPlatform().name("holdfast-zookeeper-diagnose").daemon()::start;
        return Futures.each(
                connection.servers(),
                server -> CompletableFuture.supplyAsync(
                        () -> server(server, connection.settings(), (int) (timeout.toMillis() / 3) + 1), threads));
    }

    private static Finding server(InetSocketAddress server, ZKClientConfig settings, int millis) {
        String address = server.getHostString() + ":" + server.getPort();
        try {
            String answer = FourLetterWordMain.send4LetterWord(
                    server.getHostString(), server.getPort(), "srvr", settings, millis);
            String facts = answer.lines()
                    .filter(line -> line.startsWith("Zookeeper version: ") || line.startsWith("Mode: "))
                    .map(line -> line.substring(line.indexOf(": ") + 2).replaceFirst("[^\\w.].*", ""))
                    .collect(Collectors.joining(", "));
            return facts.isEmpty()
                    ? Finding.warning(
                            "version",
                            address + " did not give its version",
                            "Check that it is in the quorum, and that 4lw.commands.whitelist has srvr")
                    : Finding.ok("version", address + " is ZooKeeper " + facts);
        } catch (IOException | X509Exception e) {
            return Finding.warning("reach", address + " does not answer", "Start it, or take it out of the URL");
        }
    }
}
