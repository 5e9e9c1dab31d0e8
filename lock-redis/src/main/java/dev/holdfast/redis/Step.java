package dev.holdfast.redis;

import dev.holdfast.spi.Claim;
import dev.holdfast.spi.Request;

/**
 * One step of {@link Script#STEPS}, with the codes of its answers. A positive answer is a token.
 *
 * @param letter what to do
 * @param claim to which claim
 * @param number the claim's token, or in RedLock its place in the queue; only RedLock sends it
 * @param lastStamp the highest stamp that a yield may take back
 * @param attempt in RedLock, a number that rises with each of the claim's steps
 */
record Step(char letter, Claim claim, long number, long lastStamp, long attempt) {
    static final char ENQUEUE = 'E';
    static final char TRY = 'T';
    static final char CHECK = 'C';
    static final char UPDATE = 'U';
    static final char RELEASE = 'R';
    static final char RENEW = 'N';
    static final char STAMP = 'S';
    static final char YIELD = 'Y';
    static final char PUT_BACK = 'P';

    static final long GONE = 0;
    static final long WAITING = -1;
    static final long BEHIND_RLOCK = -2;
    static final long RLOCKS_TURN = -3;
    static final long IN_GRACE = -4;
    static final long BEHIND_VOTE = -5;
    static final long AFTER_EVICTION = -6;

    /** Less the count of permits that the name is in use with. */
    static final long MISMATCH = -10;

    Step(char letter, Claim claim, long number) {
        this(letter, claim, number, 0, 0);
    }

    static char letterOf(Request.Action action) {
        return switch (action) {
            case ENQUEUE -> ENQUEUE;
            case TRY -> TRY;
            case CHECK -> CHECK;
            case UPDATE -> UPDATE;
            case RELEASE -> RELEASE;
        };
    }

    /** The claim's mode and details, for the steps that store them. */
    String body() {
        boolean needed = letter != RELEASE && letter != CHECK && letter != RENEW;
        return needed ? claim.mode().code() + " " + claim.details() : "";
    }

    /** The body as RedLock sends it, after its numbers. */
    String ballotBody() {
        return number + " " + attempt + " " + (letter == YIELD ? lastStamp + " " : "") + body();
    }
}
