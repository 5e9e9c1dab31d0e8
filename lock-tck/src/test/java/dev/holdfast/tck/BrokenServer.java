package dev.holdfast.tck;

import dev.holdfast.spi.Claim;
import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.Request;
import dev.holdfast.spi.Request.Action;
import dev.holdfast.spi.StoredClaim;
import dev.holdfast.spi.StoredRecord;
import dev.holdfast.spi.Turn;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** A store in memory that is right in all but its one {@link Defect}. */
final class BrokenServer {
    private final Defect defect;
    private final Map<Name, List<Entry>> queues = new HashMap<>();
    private final Map<Name, StoredRecord> records = new HashMap<>();
    private final Map<Name, Long> recordEnds = new HashMap<>();
    private final Map<Name, Long> counters = new HashMap<>();
    private final ExecutorService notices = Executors.newCachedThreadPool();
    private long sequence;

    BrokenServer(Defect defect) {
        this.defect = defect;
    }

    synchronized Outcome apply(BrokenStore client, Request request) {
        Claim claim = request.claim();
        List<Entry> queue = queue(claim.name());
        Entry entry = find(queue, claim);
        switch (request.action()) {
            case ENQUEUE, TRY -> {
                entry = new Entry(client, claim);
                boolean pushesIn =
                        defect == Defect.LAST_COMES_FIRST && !claim.name().isReserved();
                queue.add(pushesIn ? Math.min(1, queue.size()) : queue.size(), entry);
                if (defect == Defect.TRY_IGNORES_RIVALS && request.action() == Action.TRY) {
                    entry.token = nextToken(queue);
                }
            }
            case CHECK -> {
                if (entry == null && defect == Defect.DELETED_WAITER_IS_TOLD_IT_WON) {
                    return new Outcome.Granted(
                            nextToken(queue), System.nanoTime() + client.lease().toNanos());
                }
                if (entry != null && entry.token > 0 && defect == Defect.RETRY_COUNTS_TWICE) {
                    entry.count++;
                }
            }
            case UPDATE -> {
                if (entry != null) {
                    entry.claim = claim;
                }
            }
            case RELEASE -> {
                release(queue, entry);
                entry = null;
            }
        }
        settle(claim.name(), queue);
        if (entry == null) {
            return Outcome.GONE;
        }
        if (Turn.of(modes(queue), queue.indexOf(entry)) instanceof Turn.Mismatch mismatch) {
            return mismatch.outcome(claim.name());
        }
        return entry.token > 0 && request.action() != Action.UPDATE
                ? new Outcome.Granted(entry.token, entry.promised())
                : new Outcome.Kept(entry.promised());
    }

    private void release(List<Entry> queue, Entry entry) {
        if (entry == null) {
            queue.removeIf(other -> defect == Defect.RELEASE_WITHOUT_OWNER_CHECK && other.token > 0);
        } else if (defect == Defect.RELEASE_IS_LAZY) {
            entry.ends = System.nanoTime() + Time.BRIEF.toNanos();
        } else if (defect == Defect.FREES_LOCKS_ONLY_BY_EXPIRY
                && !entry.claim.name().isReserved()) {
            entry.ends = System.nanoTime() + entry.client.lease().toNanos();
        } else if (--entry.count == 0) {
            queue.remove(entry);
            if (defect == Defect.WAKES_EVERYONE) {
                queue.forEach(this::wake);
            }
        }
    }

    synchronized Outcome renew(BrokenStore client, Claim claim) {
        List<Entry> queue = queue(claim.name());
        Entry entry = find(queue, claim);
        settle(claim.name(), queue);
        if (entry != null) {
            entry.ends = System.nanoTime() + client.lease().toNanos();
            return new Outcome.Kept(entry.promised());
        }
        boolean lies = defect == Defect.RENEWAL_CHECKS_NOTHING || defect == Defect.DELETED_WAITER_IS_TOLD_IT_WON;
        return lies ? new Outcome.Kept(System.nanoTime() + client.lease().toNanos()) : Outcome.GONE;
    }

    synchronized List<StoredClaim> claims(Name name) {
        List<Entry> queue = queue(name);
        settle(name, queue);
        return queue.stream()
                .map(entry -> new StoredClaim(entry.claim, entry.token > 0, entry.token, null))
                .toList();
    }

    synchronized List<Name> names() {
        return List.copyOf(queues.keySet());
    }

    synchronized Map<Name, StoredRecord> records() {
        records.values()
                .removeIf(record -> record.lifeLeft() != null
                        && defect != Defect.RECORDS_NEVER_EXPIRE
                        && recordEnds.get(record.key()) - System.nanoTime() < 0);
        return new HashMap<>(records);
    }

    synchronized boolean compareAndSet(Name key, String expected, String value, Duration life) {
        StoredRecord old = records().get(key);
        if (!Objects.equals(expected, old == null ? null : old.value())) {
            return false;
        }
        if (value == null && key.isReserved() && defect == Defect.TOKENS_RESTART_WITH_THE_DATA) {
            sequence = 0;
        }
        records.compute(key, (same, replaced) -> value == null ? null : new StoredRecord(key, value, life));
        recordEnds.put(
                key, life == null ? null : System.nanoTime() + stored(life).toNanos());
        return true;
    }

    synchronized StoredRecord read(Name key) {
        StoredRecord record = records().get(key);
        return record != null && record.lifeLeft() != null && defect == Defect.READ_MISSES_RECORDS_THAT_EXPIRE
                ? null
                : record;
    }

    private Duration stored(Duration life) {
        return switch (defect) {
            case RECORDS_LAST_TWO_SECONDS_AT_LEAST -> Duration.ofMillis(Math.max(2000, life.toMillis()));
            case RECORDS_LAST_WHOLE_SECONDS_ROUNDED_DOWN -> Duration.ofSeconds(life.toSeconds());
            default -> life;
        };
    }

    private Name key(Name name) {
        return switch (defect) {
            case FOLDS_CASE -> Name.decode(name.encoded().toLowerCase(Locale.ROOT));
            case TRUNCATES_NAMES ->
                name.text().length() > 256 ? Name.of(name.text().substring(0, 256)) : name;
            default -> name;
        };
    }

    private List<Entry> queue(Name name) {
        List<Entry> queue = queues.computeIfAbsent(key(name), absent -> new ArrayList<>());
        queue.removeIf(Entry::hasExpired);
        return queue;
    }

    private static Entry find(List<Entry> queue, Claim claim) {
        return queue.stream()
                .filter(entry -> entry.claim.id().equals(claim.id()))
                .findFirst()
                .orElse(null);
    }

    private List<Mode> modes(List<Entry> queue) {
        return queue.stream()
                .map(entry -> entry.claim.mode())
                .map(mode -> mode.isPermit() && defect == Defect.ONE_PERMIT_TOO_MANY ? new Mode(mode.code() + 1) : mode)
                .toList();
    }

    /** Grants whoever can proceed. */
    private void settle(Name name, List<Entry> queue) {
        List<Mode> modes = modes(queue);
        for (int i = 0; i < queue.size(); i++) {
            Entry entry = queue.get(i);
            boolean passes = defect == Defect.READERS_PASS_WRITERS
                    && modes.get(0).isShared()
                    && modes.get(i).isShared();
            if (entry.token == 0 && (passes || Turn.of(modes, i) instanceof Turn.Go)) {
                entry.token = nextToken(queue);
                wake(entry);
            }
        }
        if (queue.isEmpty() && defect != Defect.KEEPS_EVERY_NAME) {
            queues.remove(key(name));
        }
    }

    private long nextToken(List<Entry> queue) {
        return switch (defect) {
            case TOKEN_RESETS -> Outcome.Granted.tokenOf(queue.size());
            case UNDERSTATES_ITS_TOKEN_SKEW ->
                Outcome.Granted.tokenOf(counters.merge(queue.getFirst().claim.name(), 1L, Long::sum));
            case NO_ROOM_FOR_HAND_OFFS -> ++sequence;
            default -> Outcome.Granted.tokenOf(++sequence);
        };
    }

    private void wake(Entry entry) {
        if (defect != Defect.LOST_WAKE_UP && entry.wasAnswered) {
            notices.execute(() -> entry.client.listener().wake(entry.claim.id()));
        }
    }

    private final class Entry {
        final BrokenStore client;
        Claim claim;
        long ends;
        long token;
        int count = 1;
        boolean wasAnswered;

        Entry(BrokenStore client, Claim claim) {
            this.client = client;
            this.claim = claim;
            this.ends = System.nanoTime() + client.lease().toNanos();
        }

        boolean hasExpired() {
            long early = defect == Defect.EXPIRES_EARLY ? client.lease().toNanos() / 2 : 0;
            return defect != Defect.NO_EXPIRY && ends - early - System.nanoTime() < 0;
        }

        long promised() {
            wasAnswered = true;
            return defect == Defect.OVERSTATES_THE_LEASE ? ends + client.lease().toNanos() : ends;
        }
    }
}
