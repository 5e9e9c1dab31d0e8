package com.example.directory;

import dev.holdfast.LockConfigException;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.Request.Action;
import dev.holdfast.spi.StoredClaim;
import dev.holdfast.spi.StoredRecord;
import dev.holdfast.spi.Turn;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** One namespace at one moment: the whole locking algorithm, with no I/O. */
final class State {
    record Entry(Claim claim, long token, Duration left) {}

    final Map<Name, List<Entry>> queues = new HashMap<>();
    final Map<Name, StoredRecord> records = new HashMap<>();
    private final Duration lease;
    private final long expiresAt;
    private long sequence;

    // The store's clock. On Linux all processes share it. A reboot sets it back, which only delays expiry.
    private final long now = System.nanoTime();

    /** Reads what {@link #lines} wrote, less whatever has expired since. {@code sentAt} is the time of the call. */
    State(List<String> lines, Duration lease, long sentAt) {
        this.lease = lease;
        this.expiresAt = sentAt + lease.toNanos();
        String[] head = (lines.isEmpty() ? "v1 0 0" : lines.get(0)).split(" ", -1);
        if (!head[0].equals("v1"))
            throw new LockConfigException("The directory has a newer layout. Upgrade this client.");
        sequence = Long.parseLong(head[1]);
        long age = Math.max(0, now - Long.parseLong(head[2]));
        lines.stream().skip(1).map(line -> line.split(" ", 4)).forEach(f -> {
            Name name = Name.decode(f[1]);
            Duration left = f[2].equals("null") ? null : Duration.parse(f[2]).minusNanos(age);
            if (left != null && left.isNegative()) return;
            if (left == null || f[0].equals("record")) {
                records.put(name, new StoredRecord(name, f[3], left));
            } else {
                String[] c = f[3].split(" ", 4);
                Claim claim = new Claim(name, c[0], new Mode(Integer.parseInt(c[1])), c[3]);
                queue(name).add(new Entry(claim, Long.parseLong(c[2]), left));
            }
        });
    }

    List<String> lines() {
        List<String> lines = new ArrayList<>(List.of("v1 " + sequence + " " + now));
        records.forEach((key, r) -> lines.add("record " + key.encoded() + " " + r.lifeLeft() + " " + r.value()));
        queues.forEach((name, queue) -> queue.forEach(e -> lines.add("claim " + name.encoded() + " " + e.left + " "
                + e.claim.id() + " " + e.claim.mode().code() + " " + e.token + " " + e.claim.details())));
        return lines;
    }

    /** Takes one step. Every step but a release also renews the claim. */
    Outcome apply(Action action, Claim claim) {
        List<Entry> queue = queue(claim.name());
        int i = queue.stream().map(e -> e.claim.id()).toList().indexOf(claim.id());
        if (i < 0 && (action == Action.ENQUEUE || action == Action.TRY)) {
            i = queue.size();
            queue.add(new Entry(claim, Outcome.Granted.tokenOf(++sequence), lease));
        }
        if (i < 0) return Outcome.GONE;
        Entry old = queue.remove(i);
        if (action == Action.RELEASE) return Outcome.GONE;
        queue.add(i, new Entry(action == Action.UPDATE ? claim : old.claim, old.token, lease));
        if (action == Action.UPDATE) return new Outcome.Kept(expiresAt);
        Turn turn = Turn.of(modes(queue), i);
        if (turn instanceof Turn.Mismatch mismatch) return mismatch.outcome(claim.name());
        return turn instanceof Turn.Go ? new Outcome.Granted(old.token, expiresAt) : new Outcome.Kept(expiresAt);
    }

    Outcome renew(Claim claim) {
        return apply(Action.CHECK, claim) instanceof Outcome.Gone ? Outcome.GONE : new Outcome.Kept(expiresAt);
    }

    List<StoredClaim> claims(Name name) {
        List<Mode> modes = modes(queue(name));
        List<StoredClaim> claims = new ArrayList<>();
        for (Entry e : queue(name)) {
            claims.add(new StoredClaim(e.claim, Turn.of(modes, claims.size()) instanceof Turn.Go, e.token, e.left));
        }
        return claims;
    }

    private List<Entry> queue(Name name) {
        return queues.computeIfAbsent(name, absent -> new ArrayList<>());
    }

    private static List<Mode> modes(List<Entry> queue) {
        return queue.stream().map(e -> e.claim.mode()).toList();
    }
}
