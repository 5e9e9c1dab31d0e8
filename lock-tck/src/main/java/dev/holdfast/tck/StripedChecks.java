package dev.holdfast.tck;

import static dev.holdfast.tck.Time.PATIENCE;
import static dev.holdfast.tck.Trial.assertBusy;
import static dev.holdfast.tck.Trial.assertFree;
import static dev.holdfast.tck.Trial.assertStillWaits;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.StripedLock;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Keys map to the same stripes everywhere. */
final class StripedChecks {
    private StripedChecks() {}

    @Check(rule = Rule.STRIPED)
    static void keyMapsToTheStripeOfItsChecksum(Trial t) throws Exception {
        // The CRC-32 of "123456789" is 0xCBF43926, or 3,421,780,262.
        StripedLock stripes = t.a().striped(t.name, 1000);
        assertThat(stripes.indexOf("123456789")).isEqualTo(262);
        try (Hold hold = stripes.forKey("123456789").acquire(PATIENCE)) {
            assertThat(stripes.indexOf(hold)).isEqualTo(262);
            assertBusy(t.b().lock(t.name + "#262"));
            assertFree(t.b().striped(t.name, 1000).stripe(263));
        }
    }

    @Check(rule = Rule.STRIPED)
    static void anyTakesWhicheverStripeIsFree(Trial t) throws Exception {
        StripedLock stripes = t.a().striped(t.name, 3);
        List<Hold> holds = new ArrayList<>();
        for (LockClient client : List.of(t.a(), t.b(), t.a())) {
            holds.add(t.take(client.striped(t.name, 3).any()));
        }
        assertThat(holds.stream().map(stripes::indexOf)).containsExactlyInAnyOrder(0, 1, 2);
        assertBusy(t.c().striped(t.name, 3).any());
        CompletableFuture<Hold> waiter = t.queue(t.c().striped(t.name, 3).any());
        assertStillWaits(waiter);
        holds.get(1).close();
        assertThat(Time.get(waiter).name()).isEqualTo(holds.get(1).name());
        holds.forEach(Hold::close);
        Time.await(
                "only the granted stripe has a claim", () -> t.b().list(t.name).size() == 1);
    }

    @Check(rule = Rule.STRIPED)
    static void badCountsAreRefused(Trial t) {
        for (int stripes : new int[] {0, -1, 65_537}) {
            assertThatThrownBy(() -> t.a().striped(t.name, stripes)).isInstanceOf(IllegalArgumentException.class);
        }
    }
}
