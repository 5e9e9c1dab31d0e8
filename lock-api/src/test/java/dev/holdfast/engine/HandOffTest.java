package dev.holdfast.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.local.Caller;
import dev.holdfast.local.OpenHold;
import dev.holdfast.recipes.BaseLock;
import dev.holdfast.runtime.Futures;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.Request.Action;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A grant's passage between one client's callers, with an engine thread that wakes only when time passes. */
class HandOffTest extends TwoClientTest {
    private final DistributedLock lock = client.lock("x");
    private final OpenHold first = (OpenHold) take(lock);

    /** Asks for the lock. The result is done at once only if the caller took an offer. */
    private static CompletableFuture<Optional<OpenHold>> ask(DistributedLock lock) {
        return ((BaseLock) lock).start(LEASE, Caller.withoutThread());
    }

    /** Adds a waiter, closes the first hold, and leaves the engine thread yet to wake for that. */
    private CompletableFuture<Optional<OpenHold>> offerToWaiter() {
        CompletableFuture<Optional<OpenHold>> waiter = ask(lock);
        machine.engineIsSlow = true;
        assertThat(timeOf(first::close)).isZero();
        return waiter;
    }

    private OpenHold granted(CompletableFuture<Optional<OpenHold>> waiter) {
        return world.finish(waiter).orElseThrow();
    }

    @Test
    void aGrantPassesOnlyToTheFirstWaiter() {
        var head = ask(lock);
        var second = offerToWaiter();
        assertThat(granted(head).token()).isEqualTo(first.token() + 1);
        assertThat(second).isNotDone();
        assertThat(wire.sent(Action.ENQUEUE)).hasSize(1);
    }

    @Test
    void aWaiterIsOvertakenSixtyFourTimesAtMost() {
        var head = offerToWaiter();
        for (int i = 1; i <= 64; i++) {
            OpenHold overtaker = ask(lock).resultNow().orElseThrow();
            assertThat(overtaker.token()).isEqualTo(first.token() + i);
            overtaker.close();
        }
        assertThat(ask(lock)).isNotDone();
        assertThat(granted(head).token()).isEqualTo(first.token() + 65);
    }

    @Test
    void anOfferIsTakenOnce() {
        var head = offerToWaiter();
        OpenHold overtaker = ask(lock).resultNow().orElseThrow();
        var late = ask(lock);
        world.runFor(MS);
        assertThat(List.of(head, late)).noneMatch(CompletableFuture::isDone);
        assertThat(overtaker.isValid()).isTrue();
        assertThat(client.status().getFirst().holders()).isEqualTo(1);
    }

    @Test
    void aHoldThatTookAnOfferIsLostWithItsClaim() {
        String id = claimId("x", 0);
        var _ = offerToWaiter();
        OpenHold overtaker = ask(lock).resultNow().orElseThrow();
        CompletableFuture<Void> told = new CompletableFuture<>();
        overtaker.onLost(() -> told.complete(null));
        wire.listener.gone(id);
        world.finish(told);
        assertThat(overtaker.isValid()).isFalse();
    }

    @Test
    void neitherAFairCallerNorAReaderTakesAnOffer() {
        var head = offerToWaiter();
        var others =
                List.of(ask(client.fairLock("x")), ask(client.readWriteLock("x").read()));
        assertThat(granted(head).token()).isEqualTo(first.token() + 1);
        assertThat(others).noneMatch(CompletableFuture::isDone);
    }

    @Test
    void anOfferIsFreedWhenItsWaiterGivesUp() {
        assertThat(offerToWaiter().cancel(false)).isTrue();
        world.runFor(10 * MS);
        assertThat(stored("x")).isEmpty();
    }

    @Test
    void anOfferIsFreedWhenTheClientCloses() {
        var head = ask(lock);
        machine.engineIsSlow = true;
        Futures.onDone(head, (hold, error) -> hold.ifPresent(OpenHold::discard));
        first.close();
        client.close();
        assertThat(stored("x")).isEmpty();
    }

    @Test
    void anOfferThatOutlastsTheTurnGoesToTheNextProcess() {
        CompletableFuture<Hold> other = rival.lock("x").acquireAsync(MINUTE);
        var head = offerToWaiter();
        machine.pausedUntil = world.now() + 11 * MS;
        world.runFor(10 * MS);
        assertThat(ask(lock)).isNotDone();
        world.finish(other).close();
        assertThat(granted(head).token()).isGreaterThan(other.join().token());
    }

    @Test
    void aGrantStopsPassingBeforeItsTokensMeetTheNextGrants() {
        List<Long> tokens = new ArrayList<>();
        OpenHold hold = first;
        while (hold != null) {
            tokens.add(hold.token());
            var next = ask(lock);
            hold.discard();
            hold = next.getNow(Optional.empty()).orElse(null);
        }
        world.runFor(10 * MS);
        assertThat(tokens).hasSize(256);
        assertThat(wire.sent(Action.RELEASE).get(0).lastToken()).isEqualTo(tokens.get(255));
        assertThat(stored("x").get(0).token()).isGreaterThan(tokens.get(255));
    }

    @Test
    void theStoreHearsOfTheTokensThatOvertakersUsed() {
        var head = offerToWaiter();
        OpenHold overtaker = ask(lock).resultNow().orElseThrow();
        head.cancel(false);
        overtaker.close();
        world.runFor(10 * MS);
        assertThat(wire.sent(Action.RELEASE).get(0).lastToken()).isEqualTo(overtaker.token());
    }

    @Test
    void aWaiterThatIsServedAsItGivesUpLearnsThatItHasTheLock() {
        var head = ask(lock);
        first.close();
        assertThat(head.cancel(false)).isFalse();
        assertThat(granted(head).isValid()).isTrue();
    }

    @Test
    void aGrantThatIsGoneDoesNotPass() {
        CompletableFuture<Hold> next = lock.acquireAsync(MINUTE);
        String id = claimId("x", 0);
        delete("a", Name.of("x"));
        wire.listener.gone(id);
        assertThat(first.isValid()).isFalse();
        assertThat(world.finish(next).token()).isEqualTo(stored("x").get(0).token());
    }

    @Test
    void aFairGrantDoesNotPassOverAnEarlierProcess() {
        Hold fair = take(client.fairLock("f"));
        CompletableFuture<Hold> earlier = rival.lock("f").acquireAsync(MINUTE);
        world.runFor(2 * MS);
        CompletableFuture<Hold> later = client.lock("f").acquireAsync(MINUTE);
        fair.close();
        world.finish(earlier);
        assertThat(later).isNotDone();
    }

    @Test
    void fairWaitersOfTwoClientsAreServedInTheirOrder() {
        List<CompletableFuture<Hold>> waits = Stream.of(client, rival, client, client, rival)
                .map(asker -> queue(asker.fairLock("x")))
                .toList();
        world.runFor(2 * LEASE);
        first.close();
        for (int i = 0; i < waits.size(); i++) {
            Hold hold = world.finish(waits.get(i));
            assertThat(waits).filteredOn(CompletableFuture::isDone).hasSize(i + 1);
            hold.close();
        }
    }

    @Test
    void aWaiterInheritsThePlaceOfOneThatGaveUpAndIsShownAsTheHolder() {
        Hold blocker = take(rival.lock("z"));
        CompletableFuture<Hold> leaving = queue(client.lock("z").label("leaving"));
        addWaiter(rival.fairLock("z"));
        CompletableFuture<Hold> heir = queue(client.lock("z").label("heir"));
        leaving.cancel(false);
        blocker.close();
        world.finish(heir);
        world.runFor(200 * MS);
        assertThat(rival.inspect("z").orElseThrow().holders().get(0).label()).isEqualTo("heir");
        assertThat(wire.sent(Action.UPDATE)).hasSize(1);
    }
}
