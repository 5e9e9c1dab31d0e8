package dev.holdfast.spi;

import dev.holdfast.Finding;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One client's connection to one store, which keeps a queue of claims for each name, and a few small records.
 *
 * <p>The engine does the rest: re-entry, local queueing, batching, deadlines, retries, renewal timing and validity.
 * It calls these methods from any thread, concurrently, and from the thread that completes a future, so none but
 * {@link #close} may block. It stops waiting for a future after {@link StoreConfig#timeout}; the store must let go of
 * that call's resources in about that time too, and reconnect by itself. A failed future means "outcome unknown", and
 * the engine retries, unless the failure is a {@link dev.holdfast.LockConfigException}. A method that throws counts as
 * one whose future failed.
 *
 * <p>Reads see every write that was confirmed, to any client, before they were called.
 *
 * <p>The engine keeps the store's identity in a record, and reads it with each heartbeat. An address can come to lead to
 * another store between two heartbeats. So a store calls {@link Listener#resync} before it answers a request over a new
 * connection or session, unless it has seen for itself that the server is the same one and has this client's claims.
 */
public interface LockStore extends AutoCloseable {
    /**
     * Applies a batch, in as few round trips as it can, and answers each request, in order. A busy or failing name must
     * not fail the others. Apply releases first where that costs nothing.
     *
     * <p>For each name, a client has at most one {@code ENQUEUE} or {@code TRY} unanswered; for each claim, at most one
     * request. A request that timed out counts as answered, though it may still land.
     */
    CompletableFuture<List<Outcome>> apply(List<Request> batch);

    /**
     * The heartbeat, five times a lease: extends this client's claims, granted or waiting, and answers for each, in
     * order, {@link Outcome.Kept}, {@link Outcome.Gone} or {@link Outcome.Failed}. It never revives a claim, and it
     * finds those that were deleted from outside. Claims made since the list was drawn up are not in it, and it may be
     * 100,000 long. Ordinary traffic must not be able to starve it.
     *
     * <p>A claim that landed after its release must not live on with the client: renew by id, or sweep it here.
     */
    CompletableFuture<List<Outcome>> renew(List<Claim> claims);

    /** The live claims of all clients on one name, as of one moment, in queue order. */
    CompletableFuture<List<StoredClaim>> claims(Name name);

    /**
     * A page of the names that start with {@code prefix} and have claims. The engine filters it, so it may repeat a
     * name, and may include one that is reserved, has no claim or lacks the prefix. A page should cost the server little.
     *
     * @param cursor null at first, and then the last page's {@link Page#next}
     */
    CompletableFuture<Page> names(String prefix, @Nullable String cursor);

    /** A record, or null if it is absent or has expired. Keys and names are separate spaces. */
    CompletableFuture<@Nullable StoredRecord> read(Name key);

    /** Every record that has not expired. */
    CompletableFuture<List<StoredRecord>> records();

    /**
     * Atomically replaces a record if its value is {@code expected}, and says whether it did. Null stands for absent,
     * on either side. A value is printable ASCII, of at most 60,000 bytes.
     *
     * @param life how long the new value lasts at least, by the store's clock; it must read as absent within about
     *     100 ms after that, and not stay in the store for long. Null means for ever
     */
    CompletableFuture<Boolean> compareAndSet(
            Name key, @Nullable String expected, @Nullable String value, @Nullable Duration life);

    /** The lease that the server really granted, which may differ from the one asked for. */
    Duration lease();

    /**
     * Whether a claim's token is above every token, of any name, that was granted before the claim was sent; a grant
     * with a {@link Outcome.Granted#pass} aside. The engine then takes one that is not as a sign that the store was
     * restored or rebuilt, and grants nothing until the tokens have been raised.
     */
    default boolean hasOneSequence() {
        return false;
    }

    /**
     * How far a token that any holder has used may be above one that is drawn later, for another name. A migration starts
     * the target's tokens this far above the source's, so a small value lets a target whose tokens follow the same clock
     * go on with no base, which it could lose with its data.
     */
    default long tokenSkew() {
        return hasOneSequence() ? Outcome.Granted.PASSES + 1 : 1L << 32;
    }

    /** What this client assumes of the others. The engine does not start it beside a live one that disagrees. */
    default Assumptions assumptions() {
        return new Assumptions(List.of(), Duration.ZERO);
    }

    /**
     * Which cluster each server in the URL belongs to, by {@code host:port}, if they must all belong to one. The engine
     * asks as it connects, after it has written its identity record, and refuses a URL whose servers give different
     * answers. Leave out a server that does not answer within about a second, so that a dead one does not stop a start.
     */
    default CompletableFuture<Map<String, String>> clusters() {
        return CompletableFuture.completedFuture(Map.of());
    }

    /** The most requests that one call of {@link #apply} takes. */
    default int maxBatch() {
        return 256;
    }

    /** How many calls of {@link #apply} may be unanswered in one lane. Further requests gather into the next batch. */
    default int maxInFlight() {
        return 1;
    }

    /**
     * The part of a sharded store that serves a name, as a small number. One call of {@link #apply} or {@link #renew}
     * holds names of one lane, so a shard that hangs does not delay the others. It may change as the store does.
     */
    default int lane(Name name) {
        return 0;
    }

    /**
     * Refuses a name that the native layout cannot hold safely. It does no I/O.
     *
     * @throws IllegalArgumentException saying why
     */
    default void checkName(Name name) {}

    /** Checks the server's version and settings, for an operator. */
    default CompletableFuture<List<Finding>> diagnose() {
        return CompletableFuture.completedFuture(List.of());
    }

    /**
     * Ends the store's threads and its own connection, promptly, even if the server is down. No hold is valid by now, so
     * it may free whatever this client still has there. It never closes the application's connection.
     */
    @Override
    void close();

    /**
     * Settings that keep locks exclusive only if clients agree. They are stored, so they must hold no secret.
     *
     * @param voters the servers, as {@code host:port} in any order, if a majority of the configured ones decides. Every
     *     client must list the same
     * @param grace how long this client grants nothing after the store may have lost claims, as set by an option whose
     *     name ends in {@code -grace}. No client's lease may be longer. Zero exempts this client
     */
    record Assumptions(List<String> voters, Duration grace) {}

    /**
     * A page of names.
     *
     * @param names those found; it may be empty
     * @param next the cursor of the next page; null after the last
     */
    record Page(List<Name> names, @Nullable String next) {}

    /**
     * How a store tells the engine of a change at once. A slow re-check and the heartbeat stand behind it, so a notice
     * may be lost, late, repeated, or ahead of the answer to the claim's own request. The methods do not block, but may
     * call the store again: call them with no lock held.
     */
    interface Listener {
        /** A waiting claim may be able to proceed. The engine sends {@code CHECK}. */
        void wake(String claimId);

        /** A waiting claim was granted, as {@link Outcome.Granted} would say. It saves the {@code CHECK}. */
        void granted(String claimId, long token);

        /** A claim is no longer in the store. */
        void gone(String claimId);

        /**
         * Notices may have been missed, or the server may be another, as after a reconnect. The engine renews and re-checks
         * now, and hands out no further grant until it has read the store's identity again.
         */
        void resync();
    }
}
