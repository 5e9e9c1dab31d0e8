package dev.holdfast.spi;

import dev.holdfast.LockException;
import java.time.Duration;

/**
 * A store's answer about one claim.
 *
 * <p>{@code expiresAt} is a reading of {@link StoreConfig#nanoTime}, before which the store will not drop the claim or
 * grant a rival in its place. Count it from the time that the request which started or renewed the lease was
 * <em>sent</em>. The engine takes a drift margin off it, and keeps the latest that it has heard.
 */
public sealed interface Outcome {
    /** The one {@link Gone}. */
    Outcome GONE = new Gone();

    /**
     * The claim holds the name.
     *
     * <p>The engine may use up to {@link #PASSES} tokens after {@code token} as it passes the grant between threads. A
     * later grant that conflicts with this one must have a token above all that were used, even if this client crashes
     * or the server restarts. Tokens of all names come from one rising sequence, or from clocks that agree within
     * {@link LockStore#tokenSkew}.
     *
     * @param token positive, and the same each time that the grant is reported
     * @param expiresAt see {@link Outcome}
     * @param pass 0, unless the claim took the place of a released one, as {@link Request#inTurn} allows. Then {@code
     *     token} is that claim's, and the engine starts at {@code token + pass}, which is one above its last
     */
    record Granted(long token, long expiresAt, int pass) implements Outcome {
        /** The most hand-offs of one grant. */
        public static final int PASSES = 255;

        /** For how long a client may pass a grant on. After that, other processes get their turn. */
        public static final Duration TURN = Duration.ofMillis(10);

        /** A grant with all its passes left. */
        public Granted(long token, long expiresAt) {
            this(token, expiresAt, 0);
        }

        /** The token for a sequence number that rises in queue order, leaving room for the passes. */
        public static long tokenOf(long sequence) {
            return Math.multiplyExact(sequence, PASSES + 1);
        }
    }

    /**
     * The claim is in the store. In answer to {@code ENQUEUE}, {@code TRY} or {@code CHECK}, it also says that a rival is
     * ahead, and that the store will tell its listener when the claim may proceed.
     *
     * @param expiresAt see {@link Outcome}
     */
    record Kept(long expiresAt) implements Outcome {}

    /** The claim is not in the store. */
    record Gone() implements Outcome {}

    /**
     * This request failed, and may or may not have had its effect.
     *
     * @param cause a {@link dev.holdfast.LockConfigException} goes to the caller; after any other, the engine retries
     */
    record Failed(LockException cause) implements Outcome {}
}
