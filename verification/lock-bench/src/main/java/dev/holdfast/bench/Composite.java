package dev.holdfast.bench;

import dev.holdfast.testbed.Deployment;
import dev.holdfast.testbed.Node;
import java.util.List;

/** Any number of deployments behind one URL. */
record Composite(String url, List<Deployment> parts) implements Deployment {
    static Composite bridging(Deployment source, Deployment target) {
        return new Composite(source.url() + Holdfast.BRIDGED_TO + target.url(), List.of(source, target));
    }

    @Override
    public List<Node> nodes() {
        return parts.stream().flatMap(part -> part.nodes().stream()).toList();
    }

    @Override
    public Node leader() {
        return parts.get(0).leader();
    }

    @Override
    public void close() {
        parts.forEach(Deployment::close);
    }
}
