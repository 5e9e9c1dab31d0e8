package dev.holdfast.redis;

import dev.holdfast.LockConfigException;
import dev.holdfast.spi.StoreConfig;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Predicate;

/** RedLock's independent servers. */
final class Quorum {
    final List<Node> nodes;
    final int majority;
    private final StoreConfig config;
    private final Options options;

    /** It belongs to the loop. */
    private final Map<Node, String> runIds = new HashMap<>();

    Quorum(Target target, Options options, Runnable resync) {
        this.config = target.data().config;
        this.options = options;
        if (Set.copyOf(target.seeds()).size() < target.seeds().size()) {
            throw new LockConfigException(config + " lists the same server twice. RedLock needs independent servers.");
        }
        if (target.seeds().size() < 3) {
            throw new LockConfigException(config + " lists fewer than 3 servers, so it could lose none."
                    + " List 3 or 5 independent ones, or use redis://.");
        }
        nodes = target.seeds().stream()
                .map(address -> new Node(target.data(), address, this::admit, resync))
                .toList();
        majority = nodes.size() / 2 + 1;
    }

    /** Asks every server, and fails unless a majority answers. */
    <T> CompletableFuture<Poll<T>> ask(Function<Node, CompletableFuture<T>> question, Predicate<Poll<T>> decided) {
        return Poll.of(nodes, question, poll -> poll.answers.size() >= majority, decided)
                .thenApply(poll -> {
                    if (poll.answers.size() < majority) {
                        throw poll.shortfall(
                                "Only " + poll.answers.size() + " of the servers of " + config + " answer");
                    }
                    return poll;
                });
    }

    /** As many servers as may lack a thing that a majority still has. */
    int spare() {
        return nodes.size() - majority;
    }

    /** It runs at each connection, so a server that was down at first cannot come to vote twice. */
    private void admit(Node node, ServerInfo info) {
        info.require(options, false);
        info.requirePrimary();
        String runId = info.get("run_id");
        if (runId.isEmpty()) {
            throw new LockConfigException("Redis at " + node.address + " does not show its run_id, so RedLock cannot"
                    + " tell it from the other servers. Let this user run INFO.");
        }
        runIds.forEach((other, theirs) -> {
            if (other != node && theirs.equals(runId)) {
                throw new LockConfigException(other.address + " and " + node.address
                        + " are the same server. RedLock needs independent servers.");
            }
        });
        runIds.put(node, runId);
    }
}
