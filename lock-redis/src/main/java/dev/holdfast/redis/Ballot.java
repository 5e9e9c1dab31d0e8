package dev.holdfast.redis;

import dev.holdfast.LockUnavailableException;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.Request;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One request on its way to a majority: it names the next step, and counts the answers, until it has an outcome.
 *
 * <p>Each server queues the claim, and gives its vote to the head of its queue. With a majority of votes the claim is
 * stamped with the highest token that they offered, and is granted once a majority has stored that. With fewer it
 * yields them, and since all servers order claims alike, they collect at the oldest.
 */
final class Ballot {
    private static final int MAX_ROUNDS = 10;

    /** What this client knows of one of its claims. */
    static final class Ticket {
        /** Its place in every server's queue: the servers' time when it was made, as well as this client knows it. */
        final long place;

        Claim claim;

        /** Positive once it is granted. */
        long token;

        /** The token of its latest stamp. Each is above the one before, so a server can tell a step that is late. */
        long lastStamp;

        /** How many steps its ballots have sent. A yield cannot take back a vote that a later step was offered. */
        long attempts;

        /** When its latest stamp was sent, while that is unanswered. */
        @Nullable
        Long stampedAt;

        /** The latest request's ballot. One that the engine gave up on must not go on to yield what a later one won. */
        @Nullable
        Ballot current;

        Ticket(Claim claim, long place) {
            this.claim = claim;
            this.place = place;
        }
    }

    final Request request;
    final Ticket ticket;
    private final int majority;
    private final int servers;
    private final List<Object> voters = new ArrayList<>();
    private char letter;
    private long token;
    private int rounds;

    /** Null until it is decided. */
    @Nullable
    Outcome outcome;

    /** Whether it ended with some votes, which it should look at again soon. */
    boolean split;

    Ballot(Request request, Ticket ticket, int servers) {
        this.request = request;
        this.ticket = ticket;
        this.majority = servers / 2 + 1;
        this.servers = servers;
        this.letter = switch (request.action()) {
            case ENQUEUE, TRY -> ticket.token > 0 ? Step.RENEW : Step.ENQUEUE;
            case CHECK -> ticket.token > 0 ? Step.RENEW : Step.CHECK;
            case UPDATE, RELEASE -> Step.letterOf(request.action());
        };
    }

    /** Ends this ballot if a later request for its claim has been made. */
    boolean isOpen() {
        if (outcome == null && ticket.current != this) {
            outcome = new Outcome.Failed(new LockUnavailableException("A later request replaced this one"));
        }
        return outcome == null;
    }

    Step next(long now) {
        if (letter == Step.STAMP) {
            ticket.stampedAt = now;
        }
        long number = switch (letter) {
            case Step.STAMP -> token;
            case Step.RENEW, Step.UPDATE -> ticket.token;
            default -> ticket.place;
        };
        return new Step(letter, request.claim(), number, ticket.lastStamp, ++ticket.attempts);
    }

    /** The token that the servers' counters must reach with the next step. */
    long floor() {
        return Math.max(token, request.lastToken());
    }

    /** How long to let rivals yield before the next step. */
    long pauseMillis() {
        return letter == Step.YIELD && rounds > 1 ? rounds : 0;
    }

    /**
     * The servers' answers to the last step, which was at {@code index} in its batch. A stamp counts only where the
     * claim had a vote before: any other server may have served a rival since, under a higher token.
     */
    Tally tally(Map<?, Reply> answers, int index) {
        return Tally.of(
                letter == Step.STAMP
                        ? voters.stream()
                                .map(answers::get)
                                .filter(Objects::nonNull)
                                .toList()
                        : answers.values(),
                index);
    }

    /** Counts the answers to the last step, whose leases end at {@code expiresAt}. */
    void count(Map<?, Reply> answers, int index, long expiresAt) {
        if (!isOpen()) {
            return;
        }
        Tally tally = tally(answers, index);
        voters.clear();
        answers.forEach((server, reply) -> {
            if (reply.isNumber(index) && reply.number(index) > 0) {
                voters.add(server);
            }
        });
        rounds++;
        boolean won = tally.held() >= majority;
        switch (letter) {
            case Step.RELEASE -> outcome = tally.gone() >= majority ? Outcome.GONE : undecided(tally);
            case Step.UPDATE -> outcome = tally.renewal(request.claim(), true, servers, expiresAt);
            case Step.RENEW ->
                outcome = won
                        ? new Outcome.Granted(ticket.token, expiresAt)
                        : tally.renewal(request.claim(), true, servers, expiresAt);
            case Step.STAMP -> {
                if (won) {
                    ticket.token = token;
                    outcome = new Outcome.Granted(token, expiresAt);
                }
                ticket.stampedAt = null;
                letter = Step.YIELD;
            }
            default -> countVotes(tally, expiresAt);
        }
    }

    private void countVotes(Tally tally, long expiresAt) {
        ticket.stampedAt = null;
        boolean queued = tally.held() + tally.waiting() >= majority;
        // A caller that will not wait must still see a split vote through, or a free lock could turn everyone away.
        boolean undecidedRace = request.action() == Request.Action.TRY && queued && !tally.rival();
        if (tally.held() >= majority) {
            token = Math.max(tally.token(), ticket.lastStamp + 1);
            ticket.lastStamp = token;
            letter = Step.STAMP;
            outcome = rounds > 2 * MAX_ROUNDS ? undecided(tally) : null;
        } else if ((tally.held() > 0 && letter != Step.YIELD) || (undecidedRace && rounds < MAX_ROUNDS)) {
            letter = Step.YIELD;
        } else if (queued) {
            split = tally.held() > 0;
            outcome = new Outcome.Kept(expiresAt);
        } else if (tally.gone() > 0 && request.action() == Request.Action.CHECK) {
            letter = Step.RELEASE;
        } else {
            outcome = undecided(tally);
        }
    }

    private Outcome undecided(Tally tally) {
        return tally.undecided(request.claim());
    }
}
