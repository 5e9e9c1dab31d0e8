package dev.holdfast.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.LockClient;
import org.junit.jupiter.api.Test;

/** Nodes that send the same names to different stores. */
class RoutingTest extends MigratingTest {
    private LockClient.Builder payments(String key) {
        return builder("sim:a").set("holdfast.use.pay.names", "payment:*").set("holdfast.use.pay." + key, "sim:b");
    }

    @Test
    void aUseCaseThatGetsItsOwnStoreWithoutAMigrationNamesTheOldNodes() {
        builder("sim:a").build();
        payments("url").build();
        assertThat(log.last)
                .contains(
                        "'payment:*' to sim:b", "pid " + ProcessHandle.current().pid(), "them to sim:a")
                .contains("holdfast.use.pay.migrate-to");
    }

    @Test
    void nodesThatAgreeAreNotWarnedOf() {
        payments("url").build();
        payments("url").build();
        assertThat(log.last).isEmpty();
    }

    @Test
    void noStepOfAMigrationIsWarnedOf() {
        LockClient old = builder("sim:a").build();
        payments("migrate-to").build();
        old.close();
        cutover(payments("migrate-to"));
        payments("url").build();
        payments("migrate-to").build();
        assertThat(log.last).doesNotContain("exclude");
    }
}
