package dev.holdfast.zookeeper;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.LockConfigException;
import dev.holdfast.testbed.ConsensusStoreContract;
import dev.holdfast.testbed.LocalProcess;
import dev.holdfast.testbed.SingleServer;
import dev.holdfast.testbed.ZooKeeperServer;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

class ZooKeeperContractTest extends ConsensusStoreContract {
    private static ZooKeeperServer first;
    private static ZooKeeperServer second;

    @BeforeAll
    static void start() {
        first = ZooKeeperServer.start();
        second = ZooKeeperServer.start();
    }

    @AfterAll
    static void stop() {
        first.close();
        second.close();
    }

    @Test
    @Tag("long")
    @Execution(ExecutionMode.CONCURRENT)
    void urlOfAServerAndOneRestoredFromItsBackupIsRefused() throws IOException {
        LocalProcess original = ZooKeeperServer.process();
        try (ZooKeeperServer server = ZooKeeperServer.start(original)) {
            Fixtures.client(server.url(), "copied").build().close();
            LocalProcess restored = ZooKeeperServer.process();
            Path data = Files.createDirectories(restored.directory().resolve("version-2"));
            try (DirectoryStream<Path> files =
                    Files.newDirectoryStream(original.directory().resolve("version-2"))) {
                for (Path file : files) {
                    Files.copy(file, data.resolve(file.getFileName()));
                }
            }
            try (ZooKeeperServer copy = ZooKeeperServer.start(restored)) {
                assertThatThrownBy(() -> Fixtures.client(server.url() + "," + copy.address(), "copied")
                                .build()
                                .close())
                        .isInstanceOf(LockConfigException.class)
                        .hasMessageContaining("not one cluster");
            }
        }
    }

    @Override
    protected SingleServer first() {
        return first;
    }

    @Override
    protected SingleServer second() {
        return second;
    }

    @Override
    protected SingleServer startServer() {
        return ZooKeeperServer.start();
    }
}
