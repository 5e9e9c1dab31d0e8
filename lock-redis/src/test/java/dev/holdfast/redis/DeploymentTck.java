package dev.holdfast.redis;

import dev.holdfast.tck.LockTck;
import dev.holdfast.testbed.Deployment;
import dev.holdfast.testbed.Node;
import dev.holdfast.testbed.RedisConsole;
import dev.holdfast.testbed.RedisGroup;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;

/** The kit on a deployment, whose clients may find more servers than the URL lists. */
abstract class DeploymentTck extends LockTck {
    abstract Deployment deployment();

    @Override
    protected String url() {
        return deployment().url();
    }

    @Override
    protected List<String> endpoints() {
        return deployment().nodes().stream().map(Node::address).toList();
    }

    @Override
    protected String urlThrough(Map<String, String> proxyByEndpoint) {
        return deployment() instanceof RedisGroup
                ? url() + "&address-map=" + RedisGroup.addressMap(proxyByEndpoint)
                : super.urlThrough(proxyByEndpoint);
    }

    @Override
    protected OptionalLong liveEntries(String namespace) {
        return OptionalLong.of(deployment().nodes().stream()
                .flatMap(node -> RedisConsole.tryAsk(node, "KEYS", "*:" + namespace + ":*")
                        .lines())
                .distinct()
                .count());
    }
}
