package dev.holdfast.redis;

import dev.holdfast.testbed.Deployment;
import dev.holdfast.testbed.RedisServer;
import java.util.Optional;
import org.junit.jupiter.api.AutoClose;

class RedisTckTest extends DeploymentTck {
    @AutoClose
    private static final Deployment DEPLOYMENT = RedisServer.start();

    @AutoClose
    private static final Deployment OTHER = RedisServer.start();

    @Override
    Deployment deployment() {
        return DEPLOYMENT;
    }

    @Override
    protected Optional<String> otherUrl() {
        return Optional.of(OTHER.url());
    }
}
