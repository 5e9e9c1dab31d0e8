package dev.holdfast.testbed;

import dev.holdfast.tck.FaultProxy;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Three ZooKeeper servers that reach each other through proxies. A tick is 200 ms, and a member is given up after two
 * silent seconds.
 */
public final class ZooKeeperEnsemble implements Partitionable {
    private static final int SIZE = 3;
    private static final Duration PATIENCE = Duration.ofSeconds(60);

    private record Link(int from, int to, FaultProxy proxy) {}

    private final List<LocalProcess> members = new ArrayList<>();
    private final List<Link> links = new ArrayList<>();
    private final List<ServerSocket> doorbells = new ArrayList<>();
    private final Set<Node> isolated = ConcurrentHashMap.newKeySet();

    private ZooKeeperEnsemble() {}

    /** Starts the servers, with the settings that {@link ZooKeeperServer#process} takes, and waits for a leader. */
    public static ZooKeeperEnsemble start(String... settings) {
        ZooKeeperEnsemble ensemble = new ZooKeeperEnsemble();
        try {
            ensemble.launch(settings);
            ensemble.members.forEach(LocalProcess::awaitReady);
            return ensemble;
        } catch (RuntimeException e) {
            ensemble.close();
            throw e;
        }
    }

    private void launch(String... settings) {
        int[] quorum = IntStream.generate(Ports::free).limit(SIZE).toArray();
        int[] election = IntStream.generate(Ports::free).limit(SIZE).toArray();
        for (int me = 0; me < SIZE; me++) {
            List<String> lines = new ArrayList<>(
                    List.of("initLimit=25", "syncLimit=10", "-Dzookeeper.fastleader.maxNotificationInterval=1000"));
            for (int peer = 0; peer < SIZE; peer++) {
                int data = peer == me ? quorum[me] : link(me, peer, quorum[peer]);
                int votes = peer == me
                        ? election[me]
                        : peer < me ? link(me, peer, election[peer]) : doorbell(me, election[peer]);
                lines.add("server." + (peer + 1) + "=127.0.0.1:" + data + ":" + votes);
            }
            lines.addAll(List.of(settings));
            LocalProcess member = ZooKeeperServer.process(lines.toArray(String[]::new));
            members.add(member);
            member.write("myid", Integer.toString(me + 1));
            member.launch();
        }
    }

    private int link(int from, int to, int port) {
        FaultProxy proxy = FaultProxy.to("127.0.0.1:" + port);
        links.add(new Link(from, to, proxy));
        return proxy.port();
    }

    /**
     * Votes travel on a connection from the higher id to the lower. The lower only asks to be called, and gives its
     * real address, which would bypass the proxy. This asks in its place, in the older form that has only the id.
     */
    private int doorbell(int caller, int port) {
        InetAddress loopback = InetAddress.getLoopbackAddress();
        ServerSocket bell = Unchecked.get(() -> new ServerSocket(Ports.free(), 50, loopback));
        doorbells.add(bell);
        Thread thread = new Thread(
                () -> {
                    while (!bell.isClosed()) {
                        try {
                            bell.accept().close();
                            try (Socket peer = new Socket(loopback, port)) {
                                new DataOutputStream(peer.getOutputStream()).writeLong(caller + 1L);
                            }
                        } catch (IOException ignored) {
                            // The peer is down, and the caller will ring again.
                        }
                    }
                },
                "zookeeper-doorbell");
        thread.setDaemon(true);
        thread.start();
        return bell.getLocalPort();
    }

    @Override
    public String url() {
        return members.stream().map(Node::address).collect(Collectors.joining(",", "zookeeper://", ""));
    }

    /** Returns the members. {@link Node#start} waits for a quorum; {@link LocalProcess#launch} does not. */
    @Override
    public List<Node> nodes() {
        return List.copyOf(members);
    }

    /** Returns the leader of the members that are not isolated, waiting out an election. */
    @Override
    public Node leader() {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (System.nanoTime() - deadline < 0) {
            for (Node member : members) {
                if (!isolated.contains(member)
                        && ZooKeeperServer.ask(member, "srvr").contains("Mode: leader")) {
                    return member;
                }
            }
            Unchecked.run(() -> Thread.sleep(50));
        }
        throw new IllegalStateException("The ZooKeeper ensemble elected no leader in " + PATIENCE.toSeconds() + " s");
    }

    @Override
    public void isolate(Node node) {
        int index = nodes().indexOf(node);
        isolated.add(node);
        links.stream().filter(link -> link.from == index || link.to == index).forEach(link -> link.proxy.cut());
    }

    @Override
    public void heal() {
        links.forEach(link -> link.proxy.heal());
        isolated.clear();
    }

    @Override
    public void close() {
        members.forEach(Node::close);
        links.forEach(link -> link.proxy.close());
        doorbells.forEach(bell -> Unchecked.run(bell::close));
    }
}
