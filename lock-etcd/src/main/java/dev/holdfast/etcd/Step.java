package dev.holdfast.etcd;

import static java.util.Objects.requireNonNull;

import dev.holdfast.spi.Claim;
import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Outcome;
import io.etcd.jetcd.op.Op;
import io.etcd.jetcd.options.DeleteOption;
import io.etcd.jetcd.options.GetOption;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * One claim's part in a Txn. A request usually takes one step.
 *
 * @param kind what the step does
 * @param claim the claim as it now stands
 * @param own the claim's key and state
 * @param waits whether the claim stays in the queue if it is not granted
 * @param outcome the request's answer, which also identifies its writes to {@link OwnClaims}
 */
record Step(Kind kind, Claim claim, OwnClaim own, boolean waits, CompletableFuture<Outcome> outcome) {
    private static final int READ_LIMIT = 128;

    /** In the order that they take in a Txn. */
    enum Kind {
        /** Deletes the key. */
        RELEASE,
        /** Puts a new value, if the key still exists. */
        UPDATE,
        /** Reads the queue up to the claim. */
        CHECK,
        /** Reads the queue that the claim would join. */
        LOOK,
        /** As {@code LOOK}, and then puts the key. */
        ADD
    }

    Step then(Kind next) {
        return new Step(next, claim, own, waits, outcome);
    }

    /** Whether the claim has no key before this step. */
    boolean isNew() {
        return kind == Kind.LOOK || kind == Kind.ADD;
    }

    /** Whether the engine has given up on this write, and asked for another. */
    @SuppressWarnings("ReferenceEquality") // A step is known by its own future.
    boolean isOvertaken() {
        return kind != Kind.CHECK && own.writer != outcome;
    }

    long created() {
        return requireNonNull(own.stored()).created();
    }

    List<Op> operations(Layout layout, Lease lease) {
        return switch (kind) {
            case RELEASE -> List.of(Op.delete(own.key(), DeleteOption.DEFAULT));
            case UPDATE -> List.of(Txns.when(Txns.createdAt(own.key(), created()), put(lease)));
            case CHECK -> List.of(read(layout, GetOption.builder().withMaxCreateRevision(created())));
            case LOOK -> List.of(look(layout));
            case ADD -> List.of(look(layout), put(lease));
        };
    }

    /** Reads enough claims to block this one, and unless it is exclusive, usually all that are {@link Ahead}. */
    private Op look(Layout layout) {
        Mode mode = claim.mode();
        int limit = mode.isExclusive() ? 1 : Math.max(READ_LIMIT, mode.code());
        return read(layout, GetOption.builder().withLimit(limit));
    }

    private Op read(Layout layout, GetOption.Builder option) {
        return Op.get(layout.queue(claim.name()), option.isPrefix(true).build());
    }

    private Op put(Lease lease) {
        return lease.put(own.key(), Layout.claimValue(claim));
    }
}
