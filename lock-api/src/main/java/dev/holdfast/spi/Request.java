package dev.holdfast.spi;

/**
 * One step in a claim's life. A request that reaches the store twice has the effect of one.
 *
 * @param action the step
 * @param claim the claim as it now stands
 * @param lastToken for {@code RELEASE} and {@code UPDATE}, the highest token that the grant has used; 0 if the engine
 *     saw no grant. A store whose tokens come from {@link Outcome.Granted#tokenOf} can ignore it
 * @param inTurn whether this client may go again before those who wait, which any store can ignore. It is set only for
 *     an exclusive claim that is not fair: on its {@code ENQUEUE}, and on the {@code RELEASE} of a valid grant whose
 *     {@link Outcome.Granted#TURN} and passes are not used up. After such a release, a store may keep the claim's place
 *     for a moment and give it to such an {@code ENQUEUE}, with the next {@link Outcome.Granted#pass}. It must end such a
 *     run within some tens of milliseconds, and a kept place must never make an attempt fail
 */
public record Request(Action action, Claim claim, long lastToken, boolean inTurn) {
    /** A request that keeps to the order of the queue. */
    public Request(Action action, Claim claim, long lastToken) {
        this(action, claim, lastToken, false);
    }

    /** The steps. Any of them may also be answered {@link Outcome.Failed}. */
    public enum Action {
        /**
         * Adds the claim at the end of its name's queue: {@link Outcome.Granted}, or {@link Outcome.Kept} if it must
         * wait. The engine sends it once for an id; after an unknown outcome it releases that id and takes a new one.
         */
        ENQUEUE,
        /**
         * As {@code ENQUEUE}, for a caller that will not wait: {@link Outcome.Granted}, or {@link Outcome.Gone} for
         * busy with nothing left behind. A store may answer {@link Outcome.Kept}, and the engine then releases it.
         */
        TRY,
        /**
         * Looks at a waiting claim again, after dropping rivals that have expired: {@link Outcome.Granted}, {@link
         * Outcome.Kept} or {@link Outcome.Gone}. It never adds the claim.
         */
        CHECK,
        /**
         * Stores a granted claim's new details, and its new mode if that goes from exclusive to shared (never back),
         * waking whoever can then proceed. The claim keeps its place and token: {@link Outcome.Kept} or {@link
         * Outcome.Gone}.
         */
        UPDATE,
        /**
         * Removes the claim with this id and no other, whether granted, waiting or absent, and wakes whoever can then
         * proceed: {@link Outcome.Gone}. It may be a claim whose outcome is unknown, or one of another client's, as
         * {@link LockStore#claims} showed it.
         */
        RELEASE
    }
}
