package dev.holdfast.redis;

import dev.holdfast.testbed.Deployment;
import dev.holdfast.testbed.RedisServer;
import org.junit.jupiter.api.AutoClose;

class RedisTckTest extends DeploymentTck {
    @AutoClose
    private static final Deployment DEPLOYMENT = RedisServer.start();

    @Override
    Deployment deployment() {
        return DEPLOYMENT;
    }
}
