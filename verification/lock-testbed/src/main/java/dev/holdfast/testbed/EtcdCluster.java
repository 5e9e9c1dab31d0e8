package dev.holdfast.testbed;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.io.InputStream;
import java.net.Proxy;
import java.net.URI;
import java.net.URLConnection;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;

/** Three etcd members, which reach each other through relays that {@link #isolate} can shut. */
public final class EtcdCluster implements Partitionable {
    private static final int SIZE = 3;

    private final List<LocalProcess> members = new ArrayList<>();
    private final List<EtcdPeerRelay> relays = new ArrayList<>();
    private final Set<Integer> isolatedRelays = ConcurrentHashMap.newKeySet();

    private EtcdCluster() {}

    /** Starts the members, each with these extra arguments, and waits until all serve. */
    public static EtcdCluster start(String... arguments) {
        EtcdCluster cluster = new EtcdCluster();
        try {
            cluster.launch(arguments);
            return cluster;
        } catch (RuntimeException e) {
            cluster.close();
            throw e;
        }
    }

    private void launch(String... arguments) {
        for (int i = 0; i < SIZE; i++) {
            relays.add(new EtcdPeerRelay(Ports.free(), isolatedRelays));
        }
        String everyone = IntStream.range(0, SIZE)
                .mapToObj(i -> "m" + i + "=" + relays.get(i).url())
                .collect(joining(","));
        for (int i = 0; i < SIZE; i++) {
            LocalProcess member = EtcdServer.process(
                    "--name=m" + i,
                    "--initial-cluster=" + everyone,
                    "--initial-advertise-peer-urls=" + relays.get(i).url(),
                    "--listen-peer-urls=http://127.0.0.1:" + relays.get(i).target());
            members.add(member.arguments(arguments).readyWhen(() -> isReady(member)));
        }
        members.forEach(LocalProcess::launch);
        members.forEach(LocalProcess::awaitReady);
    }

    @Override
    public String url() {
        return members.stream().map(Node::address).collect(joining(",", "etcd://", ""));
    }

    @Override
    public List<Node> nodes() {
        return List.copyOf(members);
    }

    /** Waits for an election if there is one. An isolated member is never the leader. */
    @Override
    public Node leader() {
        long deadline = System.nanoTime() + TimeUnit.MINUTES.toNanos(1);
        while (System.nanoTime() - deadline < 0) {
            for (LocalProcess member : members) {
                if (!isIsolated(member) && fetch(member, "/metrics").contains("\netcd_server_is_leader 1")) {
                    return member;
                }
            }
            Unchecked.run(() -> Thread.sleep(50));
        }
        throw new IllegalStateException(url() + " has had no leader for a minute");
    }

    @Override
    public void isolate(Node node) {
        isolatedRelays.add(relayOf(node).port());
        relays.forEach(EtcdPeerRelay::dropIsolated);
    }

    @Override
    public void heal() {
        isolatedRelays.clear();
    }

    @Override
    public void close() {
        members.forEach(Node::close);
        relays.forEach(EtcdPeerRelay::close);
    }

    /** A member with no majority to join cannot serve, so it is ready once it listens. */
    private boolean isReady(LocalProcess member) {
        boolean alone = isIsolated(member)
                || members.stream().noneMatch(other -> other != member && other.isRunning() && !isIsolated(other));
        return alone ? Ports.accepts(member.port()) : fetch(member, "/health").contains("true");
    }

    private boolean isIsolated(Node node) {
        return isolatedRelays.contains(relayOf(node).port());
    }

    private EtcdPeerRelay relayOf(Node node) {
        return relays.get(nodes().indexOf(node));
    }

    /** A page of a member's, or nothing if it does not answer soon. */
    private static String fetch(Node member, String path) {
        try {
            URLConnection connection =
                    URI.create("http://" + member.address() + path).toURL().openConnection(Proxy.NO_PROXY);
            connection.setConnectTimeout(500);
            connection.setReadTimeout(500);
            try (InputStream in = connection.getInputStream()) {
                return new String(in.readAllBytes(), UTF_8);
            }
        } catch (IOException silent) {
            return "";
        }
    }
}
