package dev.holdfast.etcd;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.holdfast.LockUnavailableException;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.Request;
import dev.holdfast.spi.StoreConfig;
import io.etcd.jetcd.ByteSequence;
import io.etcd.jetcd.KeyValue;
import io.etcd.jetcd.kv.TxnResponse;
import io.etcd.jetcd.op.Op;
import io.etcd.jetcd.options.GetOption;
import io.etcd.jetcd.options.LeaseOption;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Renews the lease, and proves that each claim is still on it. Claims on an earlier lease are moved, which keeps their
 * create revision, and so their place and token. Claims that the engine has stopped renewing are swept.
 */
final class Heartbeat {
    private static final GetOption COUNT =
            GetOption.builder().withCountOnly(true).build();

    private final StoreConfig config;
    private final Connection connection;
    private final Layout layout;
    private final Session session;
    private final OwnClaims ownClaims;
    private final Claims claims;
    private final int chunk;

    Heartbeat(
            StoreConfig config,
            Connection connection,
            Layout layout,
            Session session,
            OwnClaims ownClaims,
            Claims claims,
            int chunk) {
        this.config = config;
        this.connection = connection;
        this.layout = layout;
        this.session = session;
        this.ownClaims = ownClaims;
        this.claims = claims;
        this.chunk = chunk;
    }

    CompletableFuture<List<Outcome>> renew(List<Claim> live) {
        return session.renew().thenCompose(lease -> {
            List<OwnClaim> onLease = new ArrayList<>();
            List<OwnClaim> behind = new ArrayList<>();
            for (Claim claim : live) {
                OwnClaim own = ownClaims.get(claim);
                OwnClaim.Stored stored = own == null ? null : own.stored();
                if (own != null && stored != null) {
                    (stored.lease() == lease ? onLease : behind).add(own);
                }
            }
            Set<OwnClaim> gone = ConcurrentHashMap.newKeySet();
            return Futures.inChunks(behind, chunk, some -> move(some, lease, gone))
                    .thenCompose(moved -> unlisted(onLease, lease))
                    .thenCompose(doubtful -> Futures.inChunks(doubtful, chunk, some -> lookUp(some, gone)))
                    .thenApply(proved -> {
                        List<Outcome> outcomes =
                                live.stream().map(claim -> outcome(claim, gone)).toList();
                        sweep(live);
                        return outcomes;
                    });
        });
    }

    private Outcome outcome(Claim claim, Set<OwnClaim> gone) {
        OwnClaim own = ownClaims.get(claim);
        if (own == null || gone.contains(own)) {
            return Outcome.GONE;
        }
        return own.stored() == null
                ? new Outcome.Failed(new LockUnavailableException(config + " has not confirmed the claim yet."))
                : new Outcome.Kept(own.promise());
    }

    /**
     * The claims that need a look of their own. For many, one list of the lease's keys vouches for most. That list can
     * lag, or be too long for the application's client, so it never proves a claim gone.
     */
    private CompletableFuture<List<OwnClaim>> unlisted(List<OwnClaim> all, Lease lease) {
        if (all.size() <= chunk) {
            return completedFuture(all);
        }
        LeaseOption withKeys = LeaseOption.builder().withAttachedKeys().build();
        return connection
                .once(client -> client.getLeaseClient().timeToLive(lease.id, withKeys))
                .thenApply(reply -> {
                    Set<ByteSequence> listed = new HashSet<>(reply.getKeys());
                    return all.stream()
                            .filter(own -> !listed.contains(own.key()))
                            .toList();
                })
                .exceptionally(failure -> all);
    }

    private CompletableFuture<?> lookUp(List<OwnClaim> some, Set<OwnClaim> gone) {
        Op[] counts = some.stream().map(own -> Op.get(own.key(), COUNT)).toArray(Op[]::new);
        return connection
                .repeatable(client -> client.getKVClient().txn().Then(counts).commit())
                .thenAccept(reply -> {
                    for (int i = 0; i < some.size(); i++) {
                        if (reply.getGetResponses().get(i).getCount() == 0) {
                            gone.add(some.get(i));
                        }
                    }
                });
    }

    /** Puts each key again, on the new lease, unless it has changed. One that has is moved by the next heartbeat. */
    private CompletableFuture<?> move(List<OwnClaim> some, Lease lease, Set<OwnClaim> gone) {
        // A released claim may have passed its key on to another in this chunk, and a Txn cannot put a key twice.
        List<OwnClaim> moving =
                some.stream().filter(own -> ownClaims.get(own.claim) == own).toList();
        List<OwnClaim.Stored> before =
                moving.stream().map(own -> requireNonNull(own.stored())).toList();
        List<Op> moves = new ArrayList<>();
        for (int i = 0; i < moving.size(); i++) {
            ByteSequence key = moving.get(i).key();
            OwnClaim.Stored stored = before.get(i);
            moves.add(Txns.when(
                    Txns.modifiedAt(key, stored.modified()),
                    lease.put(key, Layout.claimValue(stored.claim())),
                    Op.get(key, GetOption.DEFAULT)));
        }
        return session.commit(lease, () -> moves).thenAccept(reply -> {
            if (!reply.isSucceeded()) {
                throw new LockUnavailableException(config + " could not move this client's claims to a new lease.");
            }
            long revision = reply.getHeader().getRevision();
            for (int i = 0; i < moving.size(); i++) {
                TxnResponse move = reply.getTxnResponses().get(i);
                OwnClaim own = moving.get(i);
                OwnClaim.Stored was = before.get(i);
                if (move.isSucceeded()) {
                    own.saw(new OwnClaim.Stored(was.claim(), was.created(), revision, lease));
                } else if (!catchUp(own, was, move.getGetResponses().get(0).getKvs(), lease)) {
                    gone.add(own);
                }
            }
        });
    }

    /** Learns of a write whose answer was lost or is on its way. False if the claim is gone. */
    private boolean catchUp(OwnClaim own, OwnClaim.Stored was, List<KeyValue> found, Lease lease) {
        List<Entry> entries = layout.entries(own.claim.name(), found);
        if (entries.isEmpty() || entries.get(0).revision() != was.created()) {
            return false;
        }
        Entry now = entries.get(0);
        Lease attached = now.lease() == lease.id ? lease : was.lease();
        own.saw(new OwnClaim.Stored(now.claim(), was.created(), found.get(0).getModRevision(), attached));
        return true;
    }

    /** The lease renews every key on it, so a claim that the engine has forgotten would last as long as the client. */
    private void sweep(List<Claim> live) {
        long now = config.nanoTime();
        Set<OwnClaim> lapsed = new HashSet<>();
        ownClaims.all().stream().filter(own -> own.isLapsed(now)).forEach(lapsed::add);
        if (!lapsed.isEmpty()) {
            live.forEach(claim -> lapsed.remove(ownClaims.get(claim)));
            List<Request> releases = lapsed.stream()
                    .filter(own -> own.beginSweep(now))
                    .map(own -> new Request(Request.Action.RELEASE, own.claim, 0))
                    .toList();
            var _ = Futures.inChunks(releases, chunk, claims::apply);
        }
    }
}
