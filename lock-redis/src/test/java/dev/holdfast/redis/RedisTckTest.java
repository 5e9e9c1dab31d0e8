package dev.holdfast.redis;

import dev.holdfast.testbed.Deployment;
import dev.holdfast.testbed.RedisServer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;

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
