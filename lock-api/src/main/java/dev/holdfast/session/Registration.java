package dev.holdfast.session;

import static java.util.Objects.requireNonNull;

import dev.holdfast.LockException;
import dev.holdfast.claim.ClaimHandle;
import dev.holdfast.spi.Mode;
import dev.holdfast.store.RegisteredClient;
import dev.holdfast.store.StoreConnection;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Registers this client in the store, with a shared claim on the client list. Its holds are valid only while the
 * registration is. It runs in the engine loop.
 *
 * <p>A {@link RegistrationLease} starts with a read of the control record that was sent after the list had the client. An
 * operator writes that record and then reads the list, so one of the two always sees the other. The lease lasts only while
 * both the claim and the reads are fresh.
 */
final class Registration implements ClaimHandle.Listener {
    /** Hears how the registration fares. */
    interface Listener {
        /** The store has the claim, until this time. */
        void listed(long validUntil);

        /** A lease has started. */
        void registered();

        void failed(LockException cause);

        void lapsed();
    }

    private final ClaimTable claims;
    private final ClientListWatch clientList;
    private final ControlWatch control;
    private final Supplier<String> details;
    private final Listener listener;
    private @Nullable StoreClaim claim;
    private @Nullable StoreClaim leaving;
    private @Nullable RegistrationLease lease;
    private long readUntil;

    Registration(
            ClaimTable claims,
            ClientListWatch clientList,
            ControlWatch control,
            Supplier<String> details,
            Listener listener) {
        this.claims = claims;
        this.clientList = clientList;
        this.control = control;
        this.details = details;
        this.listener = listener;
        this.readUntil = claims.connection().loop().now();
    }

    @Nullable
    RegistrationLease lease() {
        return lease;
    }

    /** Whether it has a lease, which the next tick may find to have lapsed. */
    boolean isRegistered() {
        return lease != null;
    }

    boolean isValid(long now) {
        return lease != null && lease.isValid(now);
    }

    /** Registers, unless that is done or under way. It waits for the last claim to go, so an outage piles up none. */
    void ensure() {
        if (claim == null && (leaving == null || !leaving.isInStore())) {
            claim = claims.enterReserved(RegisteredClient.LIST, details.get(), this);
        }
    }

    @Override
    public void queued() {}

    @Override
    public void busy() {}

    @Override
    public void granted() {
        StoreClaim listed = requireNonNull(claim);
        listener.listed(listed.validUntil());
        clientList.refresh(() -> control.refresh(() -> {
            if (claim == listed) {
                lease = new RegistrationLease(bound(listed));
                listener.registered();
            }
        }));
    }

    @Override
    public void failed(LockException cause) {
        leave();
        listener.failed(cause);
    }

    /** Whether this is the client's own entry on the list. */
    boolean isSelf(RegisteredClient client) {
        return claim != null && claim.id().equals(client.claimId());
    }

    /** Stores the client's details if they have changed, and then reads the list. */
    void updateDetails() {
        String current = details.get();
        if (claim != null && claim.isGranted() && !claim.stored().details().equals(current)) {
            CompletableFuture<Void> stored = new CompletableFuture<>();
            claims.connection().loop().after(stored, () -> clientList.refresh(() -> {}));
            claim.update(Mode.SHARED, current, 0, stored);
        }
    }

    /** Makes every hold invalid. */
    void endLease() {
        if (lease != null) {
            lease.end();
            lease = null;
        }
    }

    void leave() {
        endLease();
        if (claim != null) {
            leaving = claim;
            claim = null;
            leaving.release(0, false, new CompletableFuture<>());
        }
    }

    void controlRead(long sentAt, long now) {
        StoreConnection connection = claims.connection();
        long until = sentAt + connection.leaseNanos() - connection.marginNanos();
        if (until - readUntil > 0) {
            readUntil = until;
        }
        extend(now);
    }

    void extend(long now) {
        if (lease != null && claim != null) {
            lease.extend(bound(claim), now);
        }
    }

    /** Ends a lease that has lapsed, or a claim that did before its lease began. */
    void expire(long now) {
        if (lease != null ? !lease.isValid(now) : claim != null && claim.hasLapsed(now)) {
            leave();
            listener.lapsed();
        }
    }

    private long bound(StoreClaim listed) {
        return listed.validUntil() - readUntil < 0 ? listed.validUntil() : readUntil;
    }
}
