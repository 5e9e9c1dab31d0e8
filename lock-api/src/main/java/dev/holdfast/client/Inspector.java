package dev.holdfast.client;

import dev.holdfast.Finding;
import dev.holdfast.LockConfigException;
import dev.holdfast.LockException;
import dev.holdfast.LockInfo;
import dev.holdfast.config.Durations;
import dev.holdfast.config.Scope;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.Request;
import dev.holdfast.spi.StoredClaim;
import dev.holdfast.store.ClaimDetails;
import dev.holdfast.store.ControlRecord;
import dev.holdfast.store.StoreConnection;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** An operator's look at one store, and the one way in which an operator may change it. */
final class Inspector {
    private static final int READS_AT_ONCE = 32;
    private static final long POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(25);

    private final StoreConnection connection;

    Inspector(StoreConnection connection) {
        this.connection = connection;
    }

    Optional<LockInfo> inspect(Name name) {
        return info(name, connection.claims(name), connection.readControl());
    }

    private static Optional<LockInfo> info(Name name, List<StoredClaim> claims, ControlRecord control) {
        List<LockInfo.Claimant> holders = new ArrayList<>();
        List<LockInfo.Claimant> waiters = new ArrayList<>();
        claims.forEach(claim -> (claim.granted() ? holders : waiters)
                .add(ClaimDetails.read(claim, control).claimant()));
        return claims.isEmpty()
                ? Optional.empty()
                : Optional.of(new LockInfo(name.text(), List.copyOf(holders), List.copyOf(waiters)));
    }

    void scan(String prefix, Scope scope, Consumer<? super LockInfo> action) {
        ControlRecord control = connection.readControl();
        Set<Name> seen = new HashSet<>();
        String cursor = null;
        do {
            String from = cursor;
            LockStore.Page page = connection.get(store -> store.names(prefix, from));
            List<Name> names = page.names().stream()
                    .filter(name -> !name.isReserved() && name.text().startsWith(prefix) && scope.contains(name.text()))
                    .filter(seen::add)
                    .toList();
            for (int i = 0; i < names.size(); i += READS_AT_ONCE) {
                Map<Name, CompletableFuture<List<StoredClaim>>> reads = new LinkedHashMap<>();
                for (Name name : names.subList(i, Math.min(names.size(), i + READS_AT_ONCE))) {
                    reads.put(name, connection.call(store -> store.claims(name)));
                }
                reads.forEach((name, read) ->
                        info(name, connection.await(read), control).ifPresent(action));
            }
            cursor = page.next();
        } while (cursor != null);
    }

    /**
     * Lists the claim in the control record. Its client finds it there with its next heartbeat, loses the hold and
     * releases. A client that does not is invalid one lease after its last read, and only then is the claim removed.
     */
    boolean forceRelease(Name name, long token) {
        ControlRecord control = connection.readControl();
        ClaimDetails.Reading found = connection.claims(name).stream()
                .map(claim -> ClaimDetails.read(claim, control))
                .filter(reading -> covers(reading, token))
                .findFirst()
                .orElse(null);
        if (found == null) {
            return false;
        }
        StoredClaim grant = found.stored();
        String id = grant.claim().id();
        long lease = TimeUnit.MILLISECONDS.toNanos(found.leaseMillis());
        boolean present = true;
        while (present) {
            connection.updateControl(current -> current.revoking(id));
            present = outlasts(name, id, lease);
            // A failover may have dropped the entry, and the holder may then have renewed.
            if (present && connection.readControl().revoked().contains(id)) {
                connection.apply(Request.Action.RELEASE, grant.claim(), grant.token() + Outcome.Granted.PASSES);
                present = false;
            }
        }
        connection.updateControl(current -> current.forgetting(id));
        return true;
    }

    private boolean outlasts(Name name, String id, long nanos) {
        long deadline = connection.scheduler().nanoTime() + nanos;
        while (connection.claims(name).stream()
                .anyMatch(other -> other.claim().id().equals(id))) {
            if (connection.scheduler().nanoTime() - deadline >= 0) {
                return true;
            }
            connection.scheduler().sleep(POLL_NANOS);
        }
        return false;
    }

    private static boolean covers(ClaimDetails.Reading reading, long token) {
        long shown = reading.claimant().token();
        if (shown == 0) {
            return false;
        }
        long first = shown - reading.pass();
        // Beside other holders, a token above the one shown could be a neighbour's.
        long last = reading.stored().claim().mode().isExclusive() ? first + Outcome.Granted.PASSES : shown;
        return token >= first && token <= last;
    }

    List<Finding> diagnose(Scope scope) {
        List<Finding> findings = new ArrayList<>();
        try {
            connection.readControl();
            long start = connection.scheduler().nanoTime();
            connection.readControl();
            long roundTrip = connection.scheduler().nanoTime() - start;
            findings.add(Finding.ok("reach", connection + " answers"));
            findings.add(Finding.ok(
                    "names",
                    scope + " in the namespace " + connection.settings().namespace()));
            String millis = String.format(Locale.ROOT, "%.2f ms", roundTrip / 1e6);
            findings.add(
                    roundTrip < connection.leaseNanos() / 20
                            ? Finding.ok("round trip", millis)
                            : Finding.warning(
                                    "round trip", millis + ", which is long beside the lease", "Raise the lease."));
            String granted = Durations.show(connection.store().lease());
            findings.add(
                    connection.store().lease().equals(connection.settings().lease())
                            ? Finding.ok("lease", granted)
                            : Finding.warning(
                                    "lease",
                                    "the server grants " + granted + ", not "
                                            + Durations.show(
                                                    connection.settings().lease()),
                                    "Set the lease to " + granted + ", or change the server's limits."));
            // The store's own findings come first: they may explain why it cannot grant.
            findings.addAll(connection.get(LockStore::diagnose));
            connection.probeToken();
            findings.add(Finding.ok("privileges", "this client can take and release a lock"));
        } catch (LockException e) {
            findings.add(failure(e));
        }
        return findings;
    }

    static Finding failure(LockException e) {
        String message = String.valueOf(e.getMessage());
        return e instanceof LockConfigException
                ? Finding.error("configuration", message, "Make the change that the message names.")
                : Finding.error("reach", message, "Check that the server runs, and the URL, the network and TLS.");
    }
}
