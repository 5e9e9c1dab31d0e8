package dev.holdfast.redis;

import dev.holdfast.LockUnavailableException;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.Outcome;
import java.util.Collection;

/**
 * RedLock's servers' answers to one step.
 *
 * @param held how many have the claim as a holder
 * @param token the highest that those named
 * @param waiting how many have it in their queue
 * @param rival whether one has it behind a grant, and not just behind another's vote
 * @param gone how many do not have it
 * @param inGrace how many grant nothing yet
 */
record Tally(int held, long token, int waiting, boolean rival, int gone, int inGrace) {
    static Tally of(Collection<Reply> replies, int index) {
        int held = 0;
        int waiting = 0;
        int gone = 0;
        int inGrace = 0;
        long token = 0;
        boolean rival = false;
        for (Reply reply : replies) {
            if (reply.isNumber(index)) {
                long code = reply.number(index);
                if (code > 0) {
                    held++;
                    token = Math.max(token, code);
                } else if (code == Step.GONE) {
                    gone++;
                } else if (code == Step.IN_GRACE || code == Step.AFTER_EVICTION) {
                    inGrace++;
                } else {
                    waiting++;
                    rival |= code != Step.BEHIND_VOTE;
                }
            }
        }
        return new Tally(held, token, waiting, rival, gone, inGrace);
    }

    /** Whether a majority agrees, so that the other servers' answers cannot matter. */
    boolean isDecided(int majority) {
        return held >= majority || waiting >= majority || gone >= majority;
    }

    /** The outcome of extending a claim. One that is granted counts only the servers where it is a holder. */
    Outcome renewal(Claim claim, boolean granted, int servers, long expiresAt) {
        int majority = servers / 2 + 1;
        if (held + (granted ? 0 : waiting) >= majority) {
            return new Outcome.Kept(expiresAt);
        }
        return gone + (granted ? waiting : 0) > servers - majority ? Outcome.GONE : undecided(claim);
    }

    Outcome undecided(Claim claim) {
        return new Outcome.Failed(
                new LockUnavailableException("No majority of RedLock's servers can answer for " + claim.name()
                        + (inGrace > 0
                                ? " until the restart-grace of those that are new, restarted or evicted keys has passed"
                                : "")));
    }
}
