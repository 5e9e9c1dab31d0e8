package dev.holdfast.engine;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.LockClient;
import dev.holdfast.LockConfigException;
import dev.holdfast.Migration;

/** A base for examples of a move between stores. */
abstract class MigratingTest extends SimulatedTest {
    LockClient.Builder bridged(String from, String to) {
        return builder("sim:" + from).set("holdfast.migrate-to", "sim:" + to);
    }

    static Migration.Status cutover(LockClient.Builder builder) {
        try (Migration migration = builder.migration(builder.migrating().get(0))) {
            return migration.cutover(step -> {});
        }
    }

    static void assertRefused(Runnable mistake, String step) {
        assertThatThrownBy(mistake::run).isInstanceOf(LockConfigException.class).hasMessageContaining(step);
    }
}
