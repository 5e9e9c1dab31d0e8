package dev.holdfast.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.LockClient;
import dev.holdfast.LockUnavailableException;
import java.util.stream.Stream;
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
    void aRollThatCannotBeReadForTheWarningDoesNotFailTheStart() {
        World.Machine machine = world.new Machine();
        machine.wire("a").opening = config -> breakOnceBothAreOpen(machine);
        machine.wire("b").opening = config -> breakOnceBothAreOpen(machine);
        LockClient client = machine.builder("sim:a")
                .set("holdfast.use.pay.names", "payment:*")
                .set("holdfast.use.pay.url", "sim:b")
                .build();
        assertThat(isFree(client.lock("payment:1"))).isTrue();
        assertThat(log.thrown).singleElement().isInstanceOf(LockUnavailableException.class);
        log.thrown.clear();
    }

    /** Called as a store opens. The one that opened before it has finished its own start. */
    private static void breakOnceBothAreOpen(World.Machine machine) {
        Stream.of(machine.wire("a"), machine.wire("b"))
                .filter(wire -> wire.open > 0)
                .forEach(wire -> wire.fail(Wire.Call.CLAIMS));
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
