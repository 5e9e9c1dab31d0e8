package dev.holdfast.jdbc;

import dev.holdfast.jdbc.Front.Entry;
import dev.holdfast.jdbc.Front.KeptPlace;
import dev.holdfast.jdbc.Step.Row;
import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Outcome;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Reads the queues of names, ending the expired sessions and the lapsed places that it meets. A claim with no session is
 * left out.
 */
final class Queues {
    /** How many claims of a long queue are read at first. */
    private static final int WINDOW = 16;

    private static final int NAME = 0;
    private static final int ID = 1;
    private static final int MODE = 2;
    private static final int SEQUENCE = 3;
    private static final int SESSION = 4;
    private static final int MICROS_LEFT = 5;
    private static final int ON_THIS_SERVER = 6;
    private static final int PLACE_MICROS_LEFT = 7;
    private static final int DETAILS = 8;

    /** A query for the first rows of some names' queues, which a transaction may include. */
    record Query(Step step, Collection<String> keys, long most) {}

    private final Database database;
    private final Sessions sessions;
    private final Runnable onDeadClaim;

    Queues(Database database, Sessions sessions, Runnable onDeadClaim) {
        this.database = database;
        this.sessions = sessions;
        this.onDeadClaim = onDeadClaim;
    }

    Query query(Collection<String> keys) {
        return query("queues", keys, WINDOW + 2L * keys.size());
    }

    /** Each key's deciding front. */
    Map<String, Front> fronts(Collection<String> keys) throws SQLException {
        return fronts(keys, 0);
    }

    /** The same, from a read of about {@code depth} claims if that is more. */
    Map<String, Front> fronts(Collection<String> keys, int depth) throws SQLException {
        Query query = query("queues", keys, Math.max(WINDOW, depth) + 2L * keys.size());
        database.run(List.of(query.step));
        return fronts(query);
    }

    /** Each key's deciding front, from a query that has run, and more queries if that one does not tell. */
    Map<String, Front> fronts(Query first) throws SQLException {
        Map<String, Front> fronts = new HashMap<>();
        for (Query query = first; ; ) {
            boolean current = !endExpired(query) && !evictLapsed(query);
            if (current) {
                collect(query, fronts);
            }
            if (fronts.size() == first.keys.size()) {
                return fronts;
            }
            List<String> open =
                    first.keys.stream().filter(key -> !fronts.containsKey(key)).toList();
            query = query("queues", open, current ? query.most * 4 : query.most);
            database.run(List.of(query.step));
        }
    }

    /** One name's whole queue, with details. */
    Front whole(String key) throws SQLException {
        Query query = query("queues-with-details", List.of(key), Long.MAX_VALUE);
        do {
            database.run(List.of(query.step));
        } while (endExpired(query));
        return new Front(
                entries(query).getOrDefault(key, List.of()), true, places(query).get(key));
    }

    /** Removes kept places, given by key, unless they have been taken. */
    void evict(Map<String, KeptPlace> places) throws SQLException {
        Change change = new Change(database);
        places.forEach((key, place) -> change.evict(place.id(), key));
        change.write();
    }

    private Query query(String entry, Collection<String> keys, long most) {
        return new Query(database.step(entry, Map.of("names", List.copyOf(keys), "most", most)), keys, most);
    }

    private void collect(Query query, Map<String, Front> fronts) {
        List<Row> rows = query.step.rows();
        String cut =
                rows.size() < query.most ? Keys.END : rows.get(rows.size() - 1).text(NAME);
        Map<String, List<Entry>> entries = entries(query);
        Map<String, KeptPlace> places = places(query);
        for (String key : query.keys) {
            Front front = new Front(entries.getOrDefault(key, List.of()), key.compareTo(cut) < 0, places.get(key));
            if (front.decides()) {
                fronts.put(key, front);
            }
        }
    }

    private Map<String, List<Entry>> entries(Query query) {
        Map<String, List<Entry>> entries = new HashMap<>();
        for (Row row : query.step.rows()) {
            if (row.isNull(MICROS_LEFT)) {
                onDeadClaim.run();
                sessions.abandon(row.text(SESSION));
                continue;
            }
            if (!row.isNull(PLACE_MICROS_LEFT)) {
                continue;
            }
            entries.computeIfAbsent(row.text(NAME), key -> new ArrayList<>())
                    .add(new Entry(
                            row.text(ID),
                            new Mode((int) row.number(MODE)),
                            Outcome.Granted.tokenOf(row.number(SEQUENCE)),
                            row.text(SESSION),
                            row.number(MICROS_LEFT),
                            row.text(DETAILS)));
        }
        return entries;
    }

    /** The kept places of live sessions, by key. */
    private static Map<String, KeptPlace> places(Query query) {
        Map<String, KeptPlace> places = new HashMap<>();
        for (Row row : query.step.rows()) {
            if (!row.isNull(PLACE_MICROS_LEFT) && !row.isNull(MICROS_LEFT)) {
                places.put(row.text(NAME), new KeptPlace(row.text(ID), row.number(PLACE_MICROS_LEFT)));
            }
        }
        return places;
    }

    /** A lapsed place may have been taken by a write that has not committed yet, so it counts until it is deleted. */
    private boolean evictLapsed(Query query) throws SQLException {
        Map<String, KeptPlace> lapsed = places(query);
        lapsed.values().removeIf(place -> place.microsLeft() > 0);
        if (!lapsed.isEmpty()) {
            evict(lapsed);
        }
        return !lapsed.isEmpty();
    }

    /** An expired session may have a renewal under way, so its claims count until its row is deleted. */
    private boolean endExpired(Query query) throws SQLException {
        Set<String> expired = new HashSet<>();
        for (Row row : query.step.rows()) {
            if (row.isNull(MICROS_LEFT)) {
                continue;
            }
            if (row.isNull(ON_THIS_SERVER) || row.number(ON_THIS_SERVER) == 0) {
                sessions.abandon(row.text(SESSION));
                throw new SQLException(
                        "The server is no longer the one that took these claims, or no longer numbers them in order");
            }
            if (row.number(MICROS_LEFT) <= 0) {
                expired.add(row.text(SESSION));
            }
        }
        if (!expired.isEmpty()) {
            database.run("end-expired-sessions", Map.of("ids", List.copyOf(expired)));
        }
        return !expired.isEmpty();
    }
}
