package dev.holdfast.zookeeper;

import static dev.holdfast.zookeeper.Fixtures.LONG;
import static dev.holdfast.zookeeper.Fixtures.client;
import static dev.holdfast.zookeeper.Fixtures.eventually;
import static dev.holdfast.zookeeper.Fixtures.namespace;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.tck.FaultProxy;
import dev.holdfast.testbed.Node;
import dev.holdfast.testbed.ZooKeeperEnsemble;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** With local sessions, a member that has fallen behind its leader still opens a session and answers reads. */
@Tag("long")
class LaggingMemberTest {
    @Test
    void holdSurvivesWhileAnotherMemberLags() throws Exception {
        try (ZooKeeperEnsemble ensemble = ZooKeeperEnsemble.start(
                "localSessionsEnabled=true", "localSessionsUpgradingEnabled=true", "syncLimit=300")) {
            Node leader = ensemble.leader();
            Node follower = ensemble.nodes().stream()
                    .filter(node -> !node.equals(leader))
                    .findFirst()
                    .orElseThrow();
            try (FaultProxy toFollower = FaultProxy.to(follower.address())) {
                toFollower.refuse();
                String url = "zookeeper://" + leader.address() + "," + toFollower.endpoint();
                try (LockClient locks = client(url, namespace()).build();
                        Hold hold = locks.lock("a").acquire(LONG)) {
                    ensemble.isolate(follower);
                    toFollower.heal();
                    eventually()
                            .during(Duration.ofSeconds(13))
                            .failFast(() -> !hold.isValid())
                            .until(hold::isValid);
                }
            }
        }
    }
}
