package dev.holdfast.testbed;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Stands at one etcd member's peer address. All members dial the same address, so a plain proxy could not cut one
 * member's outgoing connections; this reads who is calling from the first request's headers.
 */
final class EtcdPeerRelay {
    private static final Pattern CALLER = Pattern.compile("(?i)X-PeerURLs: http://127\\.0\\.0\\.1:(\\d+)");

    private final int target;
    private final Set<Integer> isolated;
    private final ServerSocket listener;

    /** Each open connection, with the port of its caller's own relay, or 0. */
    private final Map<Socket, Integer> callers = new ConcurrentHashMap<>();

    /** Relays to a loopback port, except between members whose relay's port is in {@code isolated} and the rest. */
    EtcdPeerRelay(int target, Set<Integer> isolated) {
        this.target = target;
        this.isolated = isolated;
        this.listener = Unchecked.get(() -> new ServerSocket(Ports.free(), 64, InetAddress.getLoopbackAddress()));
        spawn(() -> {
            while (true) {
                Socket caller = listener.accept();
                spawn(() -> serve(caller));
            }
        });
    }

    int port() {
        return listener.getLocalPort();
    }

    int target() {
        return target;
    }

    String url() {
        return "http://127.0.0.1:" + port();
    }

    void dropIsolated() {
        callers.forEach((socket, from) -> {
            if (isCut(from)) {
                Unchecked.run(socket::close);
            }
        });
    }

    void close() {
        Unchecked.run(listener::close);
        callers.keySet().forEach(socket -> Unchecked.run(socket::close));
    }

    private boolean isCut(int from) {
        return isolated.contains(from) || isolated.contains(port());
    }

    private void serve(Socket caller) throws IOException {
        try (caller;
                Socket member = new Socket(InetAddress.getLoopbackAddress(), target)) {
            StringBuilder head = new StringBuilder();
            while (head.indexOf("\r\n\r\n", head.length() - 4) < 0) {
                int next = caller.getInputStream().read();
                if (next < 0) {
                    return;
                }
                head.append((char) next);
            }
            Matcher header = CALLER.matcher(head);
            int from = header.find() ? Integer.parseInt(header.group(1)) : 0;
            callers.put(caller, from);
            if (!isCut(from)) {
                caller.setTcpNoDelay(true);
                member.setTcpNoDelay(true);
                member.getOutputStream().write(head.toString().getBytes(ISO_8859_1));
                spawn(() -> {
                    try (caller) {
                        member.getInputStream().transferTo(caller.getOutputStream());
                    }
                });
                caller.getInputStream().transferTo(member.getOutputStream());
            }
        } finally {
            callers.remove(caller);
        }
    }

    private static void spawn(Unchecked.Action work) {
        Thread thread = new Thread(
                () -> {
                    try {
                        work.run();
                    } catch (Exception closed) {
                        // A socket was closed, by its other end or by a partition. Members dial again.
                    }
                },
                "testbed-etcd-relay");
        thread.setDaemon(true);
        thread.start();
    }
}
