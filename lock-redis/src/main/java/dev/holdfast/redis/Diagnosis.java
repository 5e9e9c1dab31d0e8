package dev.holdfast.redis;

import dev.holdfast.Finding;
import dev.holdfast.spi.Batches;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** Checks each server for an operator. */
final class Diagnosis {
    private Diagnosis() {}

    /** {@code silence} is how much it matters that one of the servers does not answer. */
    static CompletableFuture<List<Finding>> of(List<Node> nodes, Options options, Finding.Level silence) {
        return Batches.all(nodes.stream().map(node -> of(node, silence)).toList())
                .thenApply(each -> Stream.concat(each.stream().flatMap(List::stream), Stream.of(Grace.finding(options)))
                        .toList());
    }

    private static CompletableFuture<List<Finding>> of(Node node, Finding.Level silence) {
        return node.info()
                .orTimeout(node.dialer.config.timeout().toNanos() / 2, TimeUnit.NANOSECONDS)
                .thenApply(ServerInfo::findings)
                .exceptionally(error -> List.of(new Finding(
                        silence,
                        "server",
                        String.valueOf(node.dialer.explain(node.address, error).getMessage()),
                        "Check that server, and the route to it.")));
    }
}
