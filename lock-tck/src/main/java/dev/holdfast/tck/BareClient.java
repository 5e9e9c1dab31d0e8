package dev.holdfast.tck;

import static java.util.stream.Collectors.groupingBy;

import dev.holdfast.LockUnavailableException;
import dev.holdfast.spi.Backend;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.Request;
import dev.holdfast.spi.Request.Action;
import dev.holdfast.spi.StoreConfig;
import dev.holdfast.spi.StoredClaim;
import dev.holdfast.spi.StoredRecord;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A client with no engine, for the faults that the engine's re-checks would hide. It keeps to the SPI's limits by
 * sending one request at a time, and renews its claims until they are released.
 */
final class BareClient implements LockStore.Listener, AutoCloseable {
    final LockStore store;

    private final String clientId;
    private final AtomicInteger ids = new AtomicInteger();
    private final AtomicInteger resyncs = new AtomicInteger();
    private final Set<String> notified = ConcurrentHashMap.newKeySet();
    private final Map<String, Claim> live = new LinkedHashMap<>();
    private final Map<String, Outcome> renewals = new ConcurrentHashMap<>();
    private final ScheduledExecutorService heartbeat = Executors.newSingleThreadScheduledExecutor();

    /** Connects as the client that {@code like} was made for did: with a second try, each under a new identity. */
    @SuppressWarnings("FutureReturnValueIgnored") // The heartbeat ends with its executor.
    BareClient(Backend backend, StoreConfig like) throws Exception {
        String id = Subject.unique();
        LockStore opened;
        try {
            opened = backend.open(renamed(like, id), this);
        } catch (LockUnavailableException e) {
            id = Subject.unique();
            opened = backend.open(renamed(like, id), this);
        }
        clientId = id;
        store = opened;
        // Like the engine, it always has one claim to renew.
        send(Action.ENQUEUE, new Claim(Name.reserved("tck"), clientId + ".0", Mode.SHARED, "tck"));
        long period = store.lease().toNanos() / 5;
        heartbeat.scheduleAtFixedRate(this::renew, period, period, TimeUnit.NANOSECONDS);
    }

    static StoreConfig renamed(StoreConfig config, String id) {
        return Tap.intercept(
                StoreConfig.class,
                (method, args) -> method.getName().equals("clientId") ? id : Tap.invoke(config, method, args));
    }

    Claim claim(String name) {
        return new Claim(Name.of(name), clientId + "." + ids.incrementAndGet(), Mode.EXCLUSIVE, "tck");
    }

    Outcome send(Action action, Claim claim) throws Exception {
        return send(new Request(action, claim, 0));
    }

    synchronized Outcome send(Request request) throws Exception {
        Claim claim = request.claim();
        if (request.action() == Action.RELEASE) {
            live.remove(claim.id());
        }
        Outcome outcome = Time.get(store.apply(List.of(request))).get(0);
        if (request.action() == Action.ENQUEUE) {
            live.put(claim.id(), claim);
        }
        return outcome;
    }

    /** Queues a claim and waits for its grant. */
    Outcome.Granted acquire(Claim claim) throws Exception {
        Outcome[] last = {send(Action.ENQUEUE, claim)};
        Time.await("the claim is granted", () -> {
            if (last[0] instanceof Outcome.Kept) {
                last[0] = send(Action.CHECK, claim);
            }
            return !(last[0] instanceof Outcome.Kept);
        });
        if (last[0] instanceof Outcome.Granted granted) {
            return granted;
        }
        throw new AssertionError("Expected a grant, but the store answered " + last[0]);
    }

    List<StoredClaim> claims(String name) throws Exception {
        return Time.get(store.claims(Name.of(name)));
    }

    /** Deletes a name's granted or waiting claims behind their owners' backs. */
    void delete(String name, boolean granted) throws Exception {
        for (StoredClaim stored : claims(name)) {
            if (stored.granted() == granted) {
                delete(stored);
            }
        }
    }

    private synchronized void delete(StoredClaim stored) throws Exception {
        Time.get(store.apply(List.of(new Request(Action.RELEASE, stored.claim(), stored.token()))));
    }

    /** Deletes the namespace's records and claims, the engine's own included. */
    void deleteEverything() throws Exception {
        for (StoredRecord record : Time.get(store.records())) {
            Time.get(store.compareAndSet(record.key(), record.value(), null, null));
        }
        Set<Name> names = names();
        names.add(Name.reserved("clients"));
        for (Name name : names) {
            // Waiters go first, so that none is granted.
            for (StoredClaim stored : Time.get(store.claims(name)).reversed()) {
                delete(stored);
            }
        }
    }

    /** The names, claims and records that the SPI shows. */
    long entries() throws Exception {
        return (long) names().size() + Time.get(store.records()).size();
    }

    private Set<Name> names() throws Exception {
        Set<Name> names = new HashSet<>();
        String cursor = null;
        do {
            LockStore.Page page = Time.get(store.names("", cursor));
            names.addAll(page.names());
            cursor = page.next();
        } while (cursor != null);
        return names;
    }

    int resyncs() {
        return resyncs.get();
    }

    boolean wasNotified(Claim claim) {
        return notified.contains(claim.id());
    }

    boolean renewalFoundGone(Claim claim) {
        return renewals.get(claim.id()) instanceof Outcome.Gone;
    }

    private synchronized void renew() {
        var lanes = new ArrayList<>(live.values()).stream().collect(groupingBy(claim -> store.lane(claim.name())));
        for (List<Claim> claims : lanes.values()) {
            try {
                List<Outcome> outcomes = Time.get(store.renew(claims));
                for (int i = 0; i < claims.size(); i++) {
                    renewals.put(claims.get(i).id(), outcomes.get(i));
                }
            } catch (Exception e) {
                // As in the engine, the next heartbeat tries again.
            }
        }
    }

    @Override
    public void wake(String claimId) {
        notified.add(claimId);
    }

    @Override
    public void granted(String claimId, long token) {
        notified.add(claimId);
    }

    @Override
    public void gone(String claimId) {}

    @Override
    public void resync() {
        resyncs.incrementAndGet();
    }

    @Override
    public void close() {
        heartbeat.shutdownNow();
        store.close();
    }
}
