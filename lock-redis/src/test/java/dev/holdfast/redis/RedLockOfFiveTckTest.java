package dev.holdfast.redis;

import dev.holdfast.testbed.Deployment;
import dev.holdfast.testbed.RedLockServers;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;

@Tag("long")
class RedLockOfFiveTckTest extends DeploymentTck {
    @AutoClose
    private static final Deployment DEPLOYMENT = RedLockServers.start(5);

    @Override
    Deployment deployment() {
        return DEPLOYMENT;
    }
}
