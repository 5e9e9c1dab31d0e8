package dev.holdfast.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.Request.Action;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

/** A grant's passage between one client's callers, with waiters that wake only when the test says. */
class HandOffTest extends TwoClientTest {
    private final DistributedLock lock = client.lock("x");
    private final OpenHold first = (OpenHold) take(lock);

    private final class Parked extends Waiter {
        @Nullable
        OpenHold hold;

        boolean offered;

        Parked(Mode mode, boolean fair) {
            super(first.route(), new Ask(Name.of("x"), mode, fair, HoldTerms.USUAL), LEASE, null);
            route.join(this);
        }

        Parked() {
            this(Mode.EXCLUSIVE, false);
        }

        @Override
        void end(@Nullable Tenure tenure, @Nullable RuntimeException error) {
            hold = tenure == null ? null : new Handle(tenure);
        }

        @Override
        boolean offer() {
            offered = true;
            return true;
        }

        Parked wake() {
            route.accept(this);
            return this;
        }
    }

    @Test
    void anOfferGoesOnlyToTheFirstWaiter() {
        Parked head = new Parked();
        Parked second = new Parked();
        assertThat(timeOf(first::close)).isZero();
        assertThat(head.offered).isTrue();
        assertThat(second.wake().hold).isNull();
        assertThat(head.wake().hold.token()).isEqualTo(first.token() + 1);
        assertThat(wire.sent(Action.ENQUEUE)).hasSize(1);
    }

    @Test
    void aParkedWaiterIsOvertakenSixteenTimesAtMost() {
        Parked head = new Parked();
        first.close();
        for (int i = 0; i < 16; i++) {
            assertThat(head.hold).isNull();
            new Parked().hold.close();
        }
        assertThat(head.hold.token()).isEqualTo(first.token() + 17);
    }

    @Test
    void neitherAFairCallerNorAReaderTakesAnOffer() {
        Parked head = new Parked();
        first.close();
        assertThat(new Parked(Mode.EXCLUSIVE, true).hold).isNull();
        assertThat(new Parked(Mode.SHARED, false).hold).isNull();
        assertThat(head.wake().hold).isNotNull();
    }

    @Test
    void anOfferIsFreedWhenItsWaiterGivesUp() {
        Parked head = new Parked();
        first.close();
        assertThat(head.route.withdraw(head)).isTrue();
        world.runFor(10 * MS);
        assertThat(stored("x")).isEmpty();
    }

    @Test
    void anOfferIsFreedWhenTheClientCloses() {
        new Parked();
        first.close();
        client.close();
        assertThat(stored("x")).isEmpty();
    }

    @Test
    void anOfferThatOutlastsTheTurnGoesToTheNextProcess() {
        CompletableFuture<Hold> other = rival.lock("x").acquireAsync(MINUTE);
        Parked head = new Parked();
        first.close();
        world.runFor(10 * MS);
        assertThat(head.wake().hold).isNull();
        world.finish(other).close();
        world.runFor(10 * MS);
        assertThat(head.hold.token()).isGreaterThan(other.join().token());
    }

    @Test
    void aGrantStopsPassingBeforeItsTokensMeetTheNextGrants() {
        List<Long> tokens = new ArrayList<>();
        OpenHold hold = first;
        while (hold != null) {
            tokens.add(hold.token());
            Parked next = new Parked();
            hold.discard();
            hold = next.wake().hold;
        }
        world.runFor(10 * MS);
        assertThat(tokens).hasSize(256);
        assertThat(wire.sent(Action.RELEASE).get(0).lastToken()).isEqualTo(tokens.get(255));
        assertThat(stored("x").get(0).token()).isGreaterThan(tokens.get(255));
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
    void anOfferIsFreedWhenItsWaitersTimeIsUp() {
        Parked head = new Parked();
        first.close();
        assertThat(head.route.expire(head)).isTrue();
        world.runFor(10 * MS);
        assertThat(stored("x")).isEmpty();
    }

    @Test
    void aWaiterThatIsServedAsItGivesUpLearnsThatItHasTheLock() {
        Parked head = new Parked();
        first.close();
        assertThat(head.route.withdraw(head.wake())).isFalse();
        assertThat(head.route.expire(head)).isTrue();
        assertThat(head.hold.isValid()).isTrue();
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
