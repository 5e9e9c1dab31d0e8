package dev.holdfast.redis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.redis.Ballot.Ticket;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.Request;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** RedLock's counting, on three servers. */
class BallotTest {
    private final Claim claim = new Claim(Name.of("a"), "c.1", Mode.EXCLUSIVE, "");
    private final Ticket ticket = new Ticket(claim, 1);

    private Ballot begin(Request.Action action) {
        ticket.current = new Ballot(new Request(action, claim, 0), ticket, 3);
        return ticket.current;
    }

    private static Map<Integer, Reply> replies(long... codes) {
        return IntStream.range(0, codes.length)
                .boxed()
                .collect(Collectors.toMap(server -> server, server -> new Reply(List.of(codes[server]))));
    }

    private static Tally answers(long... codes) {
        return Tally.of(replies(codes).values(), 0);
    }

    @Test
    void aGrantHasTheHighestOfferOnceAMajorityHasStoredIt() {
        Ballot ballot = begin(Request.Action.ENQUEUE);
        ballot.count(replies(7, 9, Step.WAITING), 0, 100);
        assertThat(ballot.outcome).isNull();
        assertThat(ballot.next(0)).isEqualTo(new Step(Step.STAMP, claim, 9, 9, 1));
        assertThat(ballot.floor()).isEqualTo(9);
        ballot.count(replies(9, 9), 0, 200);
        assertThat(ballot.outcome).isEqualTo(new Outcome.Granted(9, 200));
        assertThat(begin(Request.Action.UPDATE).next(0)).isEqualTo(new Step(Step.UPDATE, claim, 9, 9, 2));
    }

    @Test
    void aStampThatOnlyAMinorityStoredIsYielded() {
        Ballot ballot = begin(Request.Action.ENQUEUE);
        ballot.count(replies(7, 9), 0, 100);
        ballot.count(replies(9, Step.GONE, Step.IN_GRACE), 0, 200);
        assertThat(ballot.outcome).isNull();
        assertThat(ballot.next(0).letter()).isEqualTo(Step.YIELD);
        assertThat(ticket.token).isZero();
    }

    @Test
    void aStampDoesNotCountOnAServerThatMadeNoOffer() {
        Ballot ballot = begin(Request.Action.ENQUEUE);
        ballot.count(replies(100, 90, Step.BEHIND_VOTE), 0, 0);
        // The first server drops the vote. It and the third then grant 150 to a rival, who releases.
        ballot.count(replies(Step.GONE, 100, 100), 0, 0);
        assertThat(ballot.outcome).isNull();

        ballot.count(replies(Step.GONE, 110, 160), 0, 0);
        ballot.count(replies(Step.GONE, 160, 160), 0, 0);
        assertThat(ballot.outcome).isEqualTo(new Outcome.Granted(160, 0));
    }

    @Test
    void eachStampIsAboveTheOneThatTheYieldBeforeItNamed() {
        Ballot ballot = begin(Request.Action.ENQUEUE);
        ballot.count(replies(100, 90, Step.BEHIND_VOTE), 0, 0);
        ballot.count(replies(Step.GONE, 100, Step.GONE), 0, 0);
        assertThat(ballot.next(0)).isEqualTo(new Step(Step.YIELD, claim, 1, 100, 1));

        ballot.count(replies(Step.GONE, 95, 96), 0, 0);
        assertThat(ballot.next(0).number()).isGreaterThan(100);
    }

    @Test
    void aBallotThatWasGivenUpOnSendsNothingMore() {
        Ballot abandoned = begin(Request.Action.CHECK);
        begin(Request.Action.CHECK);
        abandoned.count(replies(7, Step.WAITING), 0, 100);
        assertThat(abandoned.isOpen()).isFalse();
    }

    @Test
    void serversInTheirGraceAreAnOutageAndNotARival() {
        Ballot ballot = begin(Request.Action.TRY);
        ballot.count(replies(Step.IN_GRACE, Step.IN_GRACE, Step.WAITING), 0, 100);
        assertThat(ballot.outcome).isInstanceOf(Outcome.Failed.class);
    }

    @Test
    void aGrantIsRenewedOnlyByServersWhereItHolds() {
        assertThat(answers(9, 9, Step.GONE).renewal(claim, true, 3, 5)).isEqualTo(new Outcome.Kept(5));
        assertThat(answers(9, Step.WAITING).renewal(claim, true, 3, 5)).isInstanceOf(Outcome.Failed.class);
        assertThat(answers(9, Step.BEHIND_VOTE, Step.GONE).renewal(claim, true, 3, 5))
                .isEqualTo(Outcome.GONE);
        assertThat(answers(Step.WAITING, Step.BEHIND_VOTE).renewal(claim, false, 3, 5))
                .isEqualTo(new Outcome.Kept(5));
    }
}
