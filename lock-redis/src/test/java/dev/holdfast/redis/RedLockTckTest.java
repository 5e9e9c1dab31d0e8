package dev.holdfast.redis;

import dev.holdfast.testbed.Deployment;
import dev.holdfast.testbed.RedLockServers;
import java.util.Optional;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;

@Tag("long")
class RedLockTckTest extends DeploymentTck {
    @AutoClose
    private static final Deployment DEPLOYMENT = RedLockServers.start(3);

    @AutoClose
    private static final Deployment OTHER = RedLockServers.start(3);

    @Override
    Deployment deployment() {
        return DEPLOYMENT;
    }

    @Override
    protected Optional<String> otherUrl() {
        return Optional.of(OTHER.url());
    }
}
