package dev.holdfast.jdbc;

import dev.holdfast.spi.Claim;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeSet;

/** The writes of one transaction on claims, as a few statements however many claims there are. */
final class Change {
    private static final class Columns {
        final List<String> ids = new ArrayList<>();
        final List<String> names = new ArrayList<>();
        final List<String> modes = new ArrayList<>();
        final List<String> details = new ArrayList<>();

        void add(Claim claim, String key) {
            ids.add(claim.id());
            names.add(key);
            modes.add(Integer.toString(claim.mode().code()));
            details.add(claim.details());
        }

        Map<String, ?> values(String session) {
            return Map.of("ids", ids, "names", names, "modes", modes, "details", details, "session", session);
        }
    }

    private final Database database;
    private final Columns added = new Columns();
    private final Columns updated = new Columns();
    private final Columns removed = new Columns();
    private final List<String> sharedNow = new ArrayList<>();

    /** Every client locks names in this order, so batches seldom deadlock. */
    private final SortedSet<String> names = new TreeSet<>();

    Change(Database database) {
        this.database = database;
    }

    void add(Claim claim, String key) {
        added.add(claim, key);
        names.add(key);
    }

    void update(Claim claim, String key) {
        updated.add(claim, key);
        names.add(key);
        if (claim.mode().isShared()) {
            sharedNow.add(key);
        }
    }

    void remove(String id, String key) {
        removed.ids.add(id);
        removed.names.add(key);
        names.add(key);
    }

    List<String> added() {
        return added.ids;
    }

    /** The statements, in a list that the caller may add to. Added claims belong to {@code session}. */
    List<Step> steps(String session) {
        List<Step> steps = new ArrayList<>();
        if (names.isEmpty()) {
            return steps;
        }
        boolean adds = !added.ids.isEmpty();
        steps.add(database.step(adds ? "own-names" : "lock-names", Map.of("names", List.copyOf(names))));
        if (adds) {
            steps.add(database.step("add-claims", added.values(session)));
        }
        if (!updated.ids.isEmpty()) {
            steps.add(database.step("update-claims", updated.values(session)));
            sharedNow.forEach(key -> steps.add(database.step("wake-readers", Map.of("name", key))));
        }
        if (!removed.ids.isEmpty()) {
            steps.add(database.step("remove-claims", removed.values(session)));
        }
        if (!adds && updated.ids.isEmpty()) {
            // A crash can only bring a released claim back. Nobody holds by it, and its owner's heartbeat removes it.
            steps.add(database.step("no-flush", Map.of()));
        }
        return steps;
    }
}
