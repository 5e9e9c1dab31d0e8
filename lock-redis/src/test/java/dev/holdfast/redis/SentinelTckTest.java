package dev.holdfast.redis;

import dev.holdfast.testbed.Deployment;
import dev.holdfast.testbed.RedisSentinel;
import java.time.Duration;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;

@Tag("long")
class SentinelTckTest extends DeploymentTck {
    private static Deployment deployment;

    @BeforeAll
    static void start() {
        deployment = RedisSentinel.start(Duration.ofSeconds(30));
    }

    @AfterAll
    static void stop() {
        deployment.close();
    }

    @Override
    Deployment deployment() {
        return deployment;
    }
}
