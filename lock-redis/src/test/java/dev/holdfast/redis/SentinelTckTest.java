package dev.holdfast.redis;

import dev.holdfast.testbed.Deployment;
import dev.holdfast.testbed.RedisSentinel;
import java.time.Duration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;

@Tag("long")
class SentinelTckTest extends DeploymentTck {
    @AutoClose
    private static final Deployment DEPLOYMENT = RedisSentinel.start(Duration.ofSeconds(30));

    @Override
    Deployment deployment() {
        return DEPLOYMENT;
    }
}
