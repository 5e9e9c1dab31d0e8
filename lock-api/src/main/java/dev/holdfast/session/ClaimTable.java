package dev.holdfast.session;

import dev.holdfast.LockException;
import dev.holdfast.claim.ClaimHandle;
import dev.holdfast.claim.ClaimRequest;
import dev.holdfast.config.Scope;
import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Name;
import dev.holdfast.store.StoreConnection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * All of a session's claims, from when they are made until the store surely has them no more. It keeps the few that need
 * attention apart, so that a tick costs the same however many claims there are. It runs in the engine loop.
 */
final class ClaimTable implements StoreClaim.Table {
    /** Past this many releases that keep failing, a lane that is in trouble takes no new claim: each would add one. */
    private static final int MOST_FAILED_RELEASES = 1_000;

    private final StoreConnection connection;
    private final GrantGate gate;
    private final Batcher batcher;
    private final Map<String, StoreClaim> byId = new LinkedHashMap<>();
    private final Set<StoreClaim> waiting = new LinkedHashSet<>();
    private final Set<StoreClaim> retrying = new LinkedHashSet<>();
    private @Nullable CompletableFuture<Void> emptied;

    /** No grant's own lease ends before this. */
    private long earliestExpiry;

    ClaimTable(StoreConnection connection, GrantGate gate) {
        this.connection = connection;
        this.gate = gate;
        this.batcher = new Batcher(connection);
        this.earliestExpiry = connection.loop().now();
    }

    /** Makes a claim, which waits for {@link #enter}. */
    StoreClaim create(ClaimRequest request, ClaimHandle.Listener listener) {
        assert connection.loop().isCurrent();
        StoreClaim claim = new StoreClaim(this, request, listener);
        byId.put(claim.id(), claim);
        return claim;
    }

    /** Sends a new claim to the store. */
    void enter(StoreClaim claim) {
        batcher.enter(claim);
    }

    /** Makes and sends a shared claim of the engine's own, which needs no registration. */
    StoreClaim enterReserved(Name name, String details, ClaimHandle.Listener listener) {
        StoreClaim claim = create(new ClaimRequest(name, Mode.SHARED, details, true, false), listener);
        enter(claim);
        return claim;
    }

    @Override
    public StoreConnection connection() {
        return connection;
    }

    @Override
    public GrantGate gate() {
        return gate;
    }

    @Override
    public void send(StoreClaim claim) {
        batcher.add(claim);
    }

    @Override
    public void changed(StoreClaim claim) {
        keepIn(waiting, claim, claim.isWaiting());
        keepIn(retrying, claim, claim.needsRetry());
        if (claim.isGranted() && claim.validUntil() - earliestExpiry < 0) {
            earliestExpiry = claim.validUntil();
        }
        if (claim.isForgettable()) {
            byId.remove(claim.id());
        }
        completeIfEmptied();
    }

    private static void keepIn(Set<StoreClaim> set, StoreClaim claim, boolean belongs) {
        if (belongs) {
            set.add(claim);
        } else if (!set.isEmpty()) {
            set.remove(claim);
        }
    }

    /** Applies a change to the claim with this id, if there is one. */
    void ifPresent(String id, Consumer<StoreClaim> change) {
        StoreClaim claim = byId.get(id);
        if (claim != null) {
            change.accept(claim);
        }
    }

    /** A copy, oldest first. */
    List<StoreClaim> all() {
        return List.copyOf(byId.values());
    }

    /** A copy of those that are behind a rival, oldest first for each name. */
    List<StoreClaim> waiting() {
        return List.copyOf(waiting);
    }

    boolean hasClaimsIn(Scope scope) {
        return byId.values().stream()
                .map(StoreClaim::name)
                .anyMatch(name -> !name.isReserved() && scope.contains(name.text()));
    }

    void failAll(LockException cause) {
        all().forEach(claim -> claim.fail(cause));
    }

    /** Fails the grants that have lapsed, and notes when the next one could. */
    void expire(long now) {
        earliestExpiry = now + connection.leaseNanos();
        for (StoreClaim claim : all()) {
            if (claim.hasLapsed(now)) {
                claim.fail(gate.lapse());
            } else if (claim.isGranted() && claim.validUntil() - earliestExpiry < 0) {
                earliestExpiry = claim.validUntil();
            }
        }
    }

    /** Gives up on batches that are past the timeout. */
    void timeOutBatches(long now) {
        batcher.tick(now);
    }

    /** Notices lapses, and sends again the updates and releases that keep failing. */
    void tick(long now) {
        if (now - earliestExpiry >= 0) {
            expire(now);
        }
        List.copyOf(retrying).forEach(StoreClaim::sendIfDue);
    }

    /** Why the store seems not to answer for a name; null if it does. */
    @Nullable
    LockException trouble(Name name, long now) {
        return batcher.trouble(name, now);
    }

    boolean isBackedUp() {
        return retrying.size() > MOST_FAILED_RELEASES;
    }

    /** Completes when the store has none of these claims. */
    CompletableFuture<Void> whenEmptied() {
        CompletableFuture<Void> result = new CompletableFuture<>();
        emptied = result;
        completeIfEmptied();
        return result;
    }

    private void completeIfEmptied() {
        CompletableFuture<Void> result = emptied;
        if (result != null && byId.values().stream().noneMatch(StoreClaim::isInStore)) {
            emptied = null;
            connection.loop().submit(() -> result.complete(null));
        }
    }

    /** Lets go of callers who wait for a release. */
    void stop() {
        all().forEach(StoreClaim::confirm);
    }
}
