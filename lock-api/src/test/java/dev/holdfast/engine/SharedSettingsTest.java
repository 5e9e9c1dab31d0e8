package dev.holdfast.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.LockClient;
import dev.holdfast.spi.LockStore;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Settings that differ between live clients, as in a rolling change. */
class SharedSettingsTest extends MigratingTest {
    private LockClient start(List<String> voters, int leaseSeconds, int graceSeconds) {
        World.Machine machine = world.new Machine();
        machine.wire("a").assumptions = new LockStore.Assumptions(voters, Duration.ofSeconds(graceSeconds));
        return machine.builder("sim:a").lease(Duration.ofSeconds(leaseSeconds)).build();
    }

    private LockClient voting(String servers) {
        return start(List.of(servers.split(",", -1)), 10, 10);
    }

    private LockClient timed(int leaseSeconds, int graceSeconds) {
        return start(List.of(), leaseSeconds, graceSeconds);
    }

    @Test
    void otherServersAreRefusedWhileAClientOfTheOldOnesLives() {
        LockClient old = voting("a:1,b:1,c:1");
        assertRefused(
                () -> voting("a:1,b:1,c:1,d:1,e:1"),
                "pid " + ProcessHandle.current().pid());
        assertRefused(() -> voting("a:1,b:1,d:1"), "'a:1,b:1,c:1'");
        assertRefused(() -> voting("v:1,w:1,x:1,y:1,z:1"), "same servers");
        old.close();
        assertThat(isFree(voting("a:1,b:1,d:1").lock("x"))).isTrue();
    }

    @Test
    void orderCaseAndOtherNamesForAllTheServersAreNoDifference() {
        take(voting("a:1,b:1,c:1").lock("x"));
        assertThat(isFree(voting("C:1,a:1,b:1").lock("x"))).isFalse();
        assertThat(isFree(voting("proxy:1,proxy:2,proxy:3").lock("x"))).isFalse();
    }

    @Test
    void theGraceIsRaisedFirstAndTheLeaseSecond() {
        LockClient old = timed(10, 10);
        assertRefused(() -> timed(30, 30), "This one's lease is 30s, but the other's restart-grace is only 10s");
        timed(10, 30);
        old.close();
        assertThat(isFree(timed(30, 30).lock("x"))).isTrue();
        assertRefused(() -> timed(10, 10), "The other's lease is 30s, but this one's restart-grace is only 10s");
        assertRefused(() -> timed(10, 10), "Set restart-grace=30s on this client");
    }

    @Test
    void aGraceOfZeroIsExempt() {
        timed(10, 10);
        timed(60, 0);
        assertThat(isFree(timed(5, 10).lock("x"))).isTrue();
    }
}
