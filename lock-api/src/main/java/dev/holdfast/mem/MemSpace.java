package dev.holdfast.mem;

import static java.util.Objects.requireNonNull;

import dev.holdfast.spi.Claim;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.Request;
import dev.holdfast.spi.StoredClaim;
import dev.holdfast.spi.Turn;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.LongUnaryOperator;

/** The queues of one in-process store. Claims expire as they do on a server. */
public final class MemSpace {
    private static final class Entry {
        final LockStore.Listener listener;
        Claim claim;
        long token;
        long expiresAt;
        boolean granted;

        Entry(Claim claim, LockStore.Listener listener, long expiresAt) {
            this.claim = claim;
            this.listener = listener;
            this.expiresAt = expiresAt;
        }

        Outcome outcome() {
            return granted ? new Outcome.Granted(token, expiresAt) : new Outcome.Kept(expiresAt);
        }
    }

    final MemRecords records = new MemRecords();
    private final Map<Name, List<Entry>> queues = new HashMap<>();
    private final Map<String, Entry> byId = new HashMap<>();
    private final Queue<Entry> notices = new ConcurrentLinkedQueue<>();
    private final LongUnaryOperator nextToken;

    /** The highest token that was granted, or that a holder which has gone may have used. */
    private long sequence;

    /** An empty store. Given the highest token in use, {@code nextToken} picks a higher one. */
    public MemSpace(LongUnaryOperator nextToken) {
        this.nextToken = nextToken;
    }

    synchronized Outcome apply(Request request, LockStore.Listener listener, long now, long lease) {
        Claim claim = request.claim();
        sequence = Math.max(sequence, request.lastToken());
        settle(claim.name(), now);
        Entry entry = byId.get(claim.id());
        if (entry == null) {
            boolean waits = request.action() == Request.Action.ENQUEUE;
            return waits || request.action() == Request.Action.TRY
                    ? add(new Entry(claim, listener, now + lease), waits)
                    : Outcome.GONE;
        }
        return switch (request.action()) {
            case ENQUEUE, TRY, CHECK -> entry.outcome();
            case UPDATE -> {
                Mode mode = claim.mode().isShared() ? claim.mode() : entry.claim.mode();
                entry.claim = new Claim(claim.name(), claim.id(), mode, claim.details());
                settle(claim.name(), now);
                yield new Outcome.Kept(entry.expiresAt);
            }
            case RELEASE -> {
                byId.remove(claim.id());
                requireNonNull(queues.get(claim.name())).remove(entry);
                settle(claim.name(), now);
                yield Outcome.GONE;
            }
        };
    }

    private Outcome add(Entry entry, boolean waits) {
        Name name = entry.claim.name();
        List<Entry> queue = queues.computeIfAbsent(name, key -> new ArrayList<>(1));
        queue.add(entry);
        Turn turn = turnOf(queue, queue.size() - 1);
        if (turn instanceof Turn.Go) {
            grant(entry);
        }
        if (entry.granted || (waits && turn instanceof Turn.Wait)) {
            byId.put(entry.claim.id(), entry);
            return entry.outcome();
        }
        queue.remove(queue.size() - 1);
        return turn instanceof Turn.Mismatch mismatch ? mismatch.outcome(name) : Outcome.GONE;
    }

    synchronized List<Outcome> renew(List<Claim> claims, long now, long lease) {
        records.sweep(now);
        List.copyOf(queues.keySet()).forEach(name -> settle(name, now));
        List<Outcome> outcomes = new ArrayList<>(claims.size());
        for (Claim claim : claims) {
            Entry entry = byId.get(claim.id());
            if (entry != null) {
                entry.expiresAt = Math.max(entry.expiresAt - now, lease) + now;
            }
            outcomes.add(entry == null ? Outcome.GONE : new Outcome.Kept(entry.expiresAt));
        }
        return outcomes;
    }

    synchronized List<StoredClaim> claims(Name name, long now) {
        settle(name, now);
        return queues.getOrDefault(name, List.of()).stream()
                .map(e -> new StoredClaim(e.claim, e.granted, e.token, Duration.ofNanos(e.expiresAt - now)))
                .toList();
    }

    synchronized List<Name> names(String prefix) {
        return queues.keySet().stream()
                .filter(name -> name.text().startsWith(prefix))
                .toList();
    }

    /** Tells waiters of their grants. Listeners may call back, so no monitor is held. */
    void deliverNotices() {
        for (Entry entry = notices.poll(); entry != null; entry = notices.poll()) {
            entry.listener.granted(entry.claim.id(), entry.token);
        }
    }

    /** Drops a name's expired claims, and grants those whose turn it is. */
    private void settle(Name name, long now) {
        List<Entry> queue = queues.get(name);
        if (queue == null) {
            return;
        }
        queue.removeIf(entry -> {
            boolean expired = now - entry.expiresAt >= 0;
            if (expired) {
                byId.remove(entry.claim.id());
                sequence = Math.max(sequence, entry.token + Outcome.Granted.PASSES);
            }
            return expired;
        });
        if (queue.isEmpty()) {
            queues.remove(name);
        }
        for (int i = 0; i < queue.size(); i++) {
            Entry entry = queue.get(i);
            if (!entry.granted) {
                if (!(turnOf(queue, i) instanceof Turn.Go)) {
                    return;
                }
                grant(entry);
                notices.add(entry);
            }
        }
    }

    private void grant(Entry entry) {
        sequence = nextToken.applyAsLong(sequence);
        entry.token = sequence;
        entry.granted = true;
    }

    private static Turn turnOf(List<Entry> queue, int index) {
        return Turn.of(
                queue.subList(0, index + 1).stream().map(e -> e.claim.mode()).toList(), index);
    }
}
