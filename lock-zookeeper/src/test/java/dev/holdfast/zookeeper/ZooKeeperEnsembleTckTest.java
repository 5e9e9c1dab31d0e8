package dev.holdfast.zookeeper;

import static dev.holdfast.zookeeper.Fixtures.namespace;

import dev.holdfast.tck.LockTck;
import dev.holdfast.testbed.ZooKeeperEnsemble;
import java.time.Duration;
import java.util.OptionalLong;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;

@Tag("long")
class ZooKeeperEnsembleTckTest extends LockTck {
    private static ZooKeeperEnsemble ensemble;
    private static Admin admin;

    @BeforeAll
    static void start() {
        ensemble = ZooKeeperEnsemble.start(Fixtures.QUICK_REAPER, "syncLimit=50");
        admin = Admin.of(ensemble.leader().address());
    }

    @AfterAll
    static void stop() {
        admin.close();
        ensemble.close();
    }

    @Override
    protected String url() {
        return ensemble.url();
    }

    /** An ensemble proves less of each lease than one server does. */
    @Override
    protected Duration lease() {
        return Duration.ofSeconds(3);
    }

    @Override
    protected OptionalLong liveEntries(String namespace) throws Exception {
        return admin.liveEntries(namespace);
    }
}
