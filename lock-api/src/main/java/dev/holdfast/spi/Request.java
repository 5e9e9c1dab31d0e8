package dev.holdfast.spi;

/**
 * One step in a claim's life. A request that reaches the store twice has the effect of one.
 *
 * @param action the step
 * @param claim the claim as it now stands
 * @param lastToken for {@code RELEASE} and {@code UPDATE}, the highest token that the grant has used; 0 if the engine
 *     saw no grant. A store whose tokens come from {@link Outcome.Granted#tokenOf} can ignore it
 */
public record Request(Action action, Claim claim, long lastToken) {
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
