package dev.holdfast.engine;

import static dev.holdfast.spi.Request.Action.ENQUEUE;
import static dev.holdfast.spi.Request.Action.RELEASE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.Request;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What a store is told about a client's turn, and what the engine makes of a grant that goes on with one. */
class InTurnTest extends SimulatedTest {
    private final World.Machine machine = world.new Machine();
    private final LockClient client = machine.builder("sim:a").build();
    private final List<Request> requests = new ArrayList<>();
    private int pass;
    private int releasesToFail;
    private long storeToken;

    @BeforeEach
    void listen() {
        machine.wire("a").answers = (request, outcome) -> {
            requests.add(request);
            if (request.action() == RELEASE && releasesToFail-- > 0) {
                return new Outcome.Failed(new LockUnavailableException("reset"));
            }
            if (outcome instanceof Outcome.Granted granted) {
                storeToken = granted.token();
                return new Outcome.Granted(granted.token(), granted.expiresAt(), pass);
            }
            return outcome;
        };
    }

    @Test
    void onlyAnExclusiveClaimThatIsNotFairIsInTurn() {
        tokenOf(client.lock("x"));
        tokenOf(client.fairLock("x"));
        tokenOf(client.readWriteLock("x").read());
        tokenOf(client.semaphore("x", 2));
        assertThat(inTurn(ENQUEUE)).containsExactly(true, false, false, false);
        assertThat(inTurn(RELEASE)).containsExactly(true, false, false, false);
    }

    @Test
    void aReleaseAfterTheTurnOrSentAgainIsNotInTurn() {
        Hold late = take(client.lock("x"));
        world.runFor(Outcome.Granted.TURN.toNanos());
        late.close();
        releasesToFail = 1;
        tokenOf(client.lock("x"));
        assertThat(inTurn(RELEASE)).containsExactly(false, true, false);
    }

    @Test
    void aGrantThatTookAPlaceHasOnlyThePassesThatWereLeft() {
        pass = Outcome.Granted.PASSES - 1;
        Hold first = take(client.lock("x"));
        long place = storeToken;
        assertThat(first.token()).isEqualTo(place + pass);
        pass = 0;
        CompletableFuture<Hold> second = client.lock("x").acquireAsync(MINUTE);
        CompletableFuture<Hold> third = client.lock("x").acquireAsync(MINUTE);
        first.close();
        assertThat(world.finish(second).token()).isEqualTo(place + Outcome.Granted.PASSES);
        second.join().close();
        assertThat(world.finish(third).token()).isEqualTo(storeToken).isGreaterThan(place);
        assertThat(inTurn(RELEASE)).containsExactly(false);
    }

    @Test
    void theStoreComesToShowTheTokenOfAGrantThatTookAPlace() {
        pass = 7;
        Hold hold = take(client.lock("x"));
        world.runFor(Duration.ofSeconds(3).toNanos());
        assertThat(client.inspect("x").orElseThrow().holders().get(0).token()).isEqualTo(hold.token());
    }

    private List<Boolean> inTurn(Request.Action action) {
        return requests.stream()
                .filter(request -> request.action() == action)
                .map(Request::inTurn)
                .toList();
    }
}
