package dev.holdfast.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockConfigException;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.Request;
import dev.holdfast.store.RegisteredClient;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** Nodes that share the store "a", though some send payments to "b". */
class RoutingTest extends MigratingTest {
    private static final String PID = "pid " + ProcessHandle.current().pid();

    private LockClient.Builder payments(String key) {
        return payments(world.new Machine(), key);
    }

    private static LockClient.Builder payments(World.Machine machine, String key) {
        return machine.builder("sim:a")
                .set("holdfast.use.pay.names", "payment:*")
                .set("holdfast.use.pay." + key, "sim:b");
    }

    /** Stands for a client of the first release, which shows its names on the client list and never abstains. */
    private Claim registerOlderClient() {
        Claim claim = new Claim(RegisteredClient.LIST, "older.1", Mode.SHARED, "host=old&pid=7&lease=10000&names=*");
        apply(Request.Action.ENQUEUE, claim);
        return claim;
    }

    private void apply(Request.Action action, Claim claim) {
        direct("a").apply(List.of(new Request(action, claim, 0))).join();
    }

    @Test
    void aNewNodeIsRefusedANameThatAnOldNodeHoldsInTheSharedStore() {
        Hold old = take(builder("sim:a").build().lock("payment:1"));
        LockClient changed = payments("url").build();

        for (Duration wait : List.of(Duration.ZERO, MINUTE)) {
            assertThat(failureOf(changed.lock("payment:1").tryAcquireAsync(wait)))
                    .isInstanceOf(LockConfigException.class)
                    .hasMessageContainingAll("'payment:1'", PID, "on sim:a", "holdfast.use.pay.migrate-to=sim:b");
        }
        assertThat(old.isValid()).isTrue();
        assertThat(isFree(changed.lock("payment:2"))).isTrue();
        assertThat(stored("b", Name.of("payment:1"))).isEmpty();
    }

    @Test
    void anOldNodeThatStartsLaterIsRefusedANameThatIsHeldInTheOtherStore() {
        Hold hold = take(payments("url").build().lock("payment:1"));
        LockClient old = builder("sim:a").build();

        for (Duration wait : List.of(Duration.ZERO, MINUTE)) {
            assertThat(failureOf(old.lock("payment:1").tryAcquireAsync(wait)))
                    .isInstanceOf(LockConfigException.class)
                    .hasMessageContainingAll("'payment:1'", PID, "migrate-to");
        }
        world.runFor(2 * LEASE);
        assertThat(hold.isValid()).isTrue();
        assertThat(isFree(old.lock("payment:2"))).isTrue();
    }

    @Test
    void aServiceThatNeverUsesTheNamesCostsThemNothing() {
        Hold mail = take(builder("sim:a").build().lock("mail:1"));
        LockClient client = payments("url").build();
        Hold early = take(client.lock("payment:1"));
        world.runFor(2 * LEASE);
        assertThat(mail.isValid()).isTrue();
        assertThat(stored("payment:1")).isEmpty();

        world.switchedOff.add("a");
        world.runFor(2 * LEASE);

        assertThat(early.isValid()).isTrue();
        assertThat(isFree(client.lock("payment:2"))).isTrue();
    }

    @Test
    void servicesWithOppositeDefaultStoresEachKeepTheirOwnNames() {
        LockClient first = payments("url").build();
        LockClient second = builder("sim:b")
                .set("holdfast.use.mail.names", "mail:*")
                .set("holdfast.use.mail.url", "sim:a")
                .build();
        Hold order = take(first.lock("order:1"));
        Hold report = take(second.lock("report:1"));
        world.runFor(3 * LEASE);

        assertThat(order.isValid() && report.isValid()).isTrue();
        assertRefused(() -> take(second.lock("order:1")), "route lock 'order:1' differently");
        assertRefused(() -> take(first.lock("report:1")), "route lock 'report:1' differently");
    }

    @Test
    void namesAreMirroredForAsLongAsAClientOfTheFirstReleaseIsThere() {
        Claim older = registerOlderClient();
        Hold hold = take(payments("url").build().lock("payment:1"));
        world.runFor(LEASE / 2);
        assertThat(stored("payment:1")).hasSize(1);

        apply(Request.Action.RELEASE, older);
        world.runFor(LEASE / 4);

        assertThat(stored("payment:1")).isEmpty();
        assertThat(hold.isValid()).isTrue();
    }

    @Test
    void aHoldIsLostIfAClientOfTheFirstReleaseTookItsNameBeforeItWasMirrored() {
        Hold hold = take(payments("url").build().lock("payment:1"));
        registerOlderClient();
        apply(Request.Action.TRY, new Claim(Name.of("payment:1"), "older.2", Mode.EXCLUSIVE, "host=old&pid=7"));

        world.runFor(LEASE / 4);

        assertThat(hold.isValid()).isFalse();
    }

    @Test
    void nodesThatBothMirrorANameWaitForEachOther() {
        registerOlderClient();
        Hold first = take(payments("url").build().lock("payment:1"));
        CompletableFuture<Hold> second = queue(payments("url").build().lock("payment:1"));

        first.close();

        assertThat(world.finish(second).token()).isGreaterThan(first.token());
    }

    @Test
    void aJobThatNodesRouteDifferentlyRunsOnceInItsPeriod() {
        LockClient old = builder("sim:a").build();
        assertThat(old.runOnce("payment:job", MINUTE).run(_ -> {})).isTrue();

        assertThat(payments("url").build().runOnce("payment:job", MINUTE).run(_ -> {}))
                .isFalse();
    }

    @Test
    void aClientListThatCannotBeReadDoesNotFailTheStartAndLeavesTheNamesMirrored() {
        World.Machine machine = world.new Machine();
        machine.wire("b").opening = _ -> machine.wire("a").fail(Wire.Call.CLAIMS);

        Hold hold = take(payments(machine, "url").build().lock("payment:1"));

        assertThat(hold.isValid()).isTrue();
        assertThat(stored("payment:1")).hasSize(1);
    }

    @Test
    void nodesThatAgreeUseOneStoreForEachName() {
        payments("url").build();
        LockClient client = payments("url").build();

        take(client.lock("payment:1"));
        take(client.lock("order:1"));

        assertThat(stored("payment:1")).isEmpty();
        assertThat(stored("b", Name.of("order:1"))).isEmpty();
    }

    @Test
    void everyStageOfAMigrationCountsAsOneRouting() {
        LockClient old = builder("sim:a").build();
        LockClient bridged = payments("migrate-to").build();
        assertTakeTurns(old, bridged);
        old.close();
        cutover(payments("migrate-to"));
        LockClient finished = payments("url").build();
        assertTakeTurns(bridged, finished);
        assertTakeTurns(finished, payments("migrate-to").build());

        take(finished.lock("payment:2"));
        assertThat(stored("payment:2")).isEmpty();
    }

    private void assertTakeTurns(LockClient first, LockClient second) {
        Hold hold = take(first.lock("payment:1"));
        CompletableFuture<Hold> next = queue(second.lock("payment:1"));
        hold.close();
        try (Hold successor = world.finish(next)) {
            assertThat(successor.token()).isGreaterThan(hold.token());
        }
    }
}
