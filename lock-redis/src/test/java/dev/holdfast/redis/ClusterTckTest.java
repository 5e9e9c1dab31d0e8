package dev.holdfast.redis;

import dev.holdfast.testbed.Deployment;
import dev.holdfast.testbed.RedisCluster;
import java.time.Duration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;

@Tag("long")
class ClusterTckTest extends DeploymentTck {
    @AutoClose
    private static final Deployment DEPLOYMENT = RedisCluster.start(Duration.ofSeconds(30), 0, 1, 2);

    @Override
    Deployment deployment() {
        return DEPLOYMENT;
    }
}
