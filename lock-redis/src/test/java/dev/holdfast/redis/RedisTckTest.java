package dev.holdfast.redis;

import dev.holdfast.testbed.Deployment;
import dev.holdfast.testbed.RedisServer;
import java.time.Duration;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;


class RedisTckTest extends DeploymentTck {
    private static Deployment deployment;

    @BeforeAll
    static void start() {
        deployment = RedisServer.start();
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
