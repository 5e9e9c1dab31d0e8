package dev.holdfast.jdbc;

import static java.util.Objects.requireNonNull;

import dev.holdfast.jdbc.Front.Entry;
import dev.holdfast.jdbc.Sessions.Session;
import dev.holdfast.spi.LockStore;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Finds out when this client's waiting claims are granted, with one query for all of them. The query runs often while a
 * claim is near the front of a moving queue, and seldom otherwise. Where notifications arrive, it runs only just
 * after the queue moved, and to back them up.
 *
 * <p>It belongs to the thread of its lane.
 */
final class Waiters {
    private static final long SHORTEST_PAUSE = TimeUnit.MICROSECONDS.toNanos(50);
    private static final long PAUSE_PER_PLACE = TimeUnit.MICROSECONDS.toNanos(300);
    private static final long LONGEST_PAUSE = TimeUnit.MILLISECONDS.toNanos(50);
    private static final long NOTIFIED_PAUSE = TimeUnit.MILLISECONDS.toNanos(200);

    /** A hand-over takes about as long as this many polls. So a server that is slow, or busy, is asked less. */
    private static final int POLLS_PER_HAND_OVER = 3;

    /** How far a look goes to find a claim's place. One that is further back seldom needs to look. */
    private static final int DEEPEST = 128;

    /** A wake-up is late by at most this fraction of the time for which the queue had stood still. */
    private static final int PATIENCE = 8;

    /** A queue stands still until a client's turn ends, unless that client stops early. */
    private static final long PAUSE_IN_TURN = Places.TURN.toNanos() / 4;

    /** The PostgreSQL driver keeps a notification for this long, to see if another follows. A poll can be quicker. */
    private static final long NOTICE_DELAY = TimeUnit.MILLISECONDS.toNanos(1);

    private static final class Wait {
        final Set<String> ids = new HashSet<>();

        /** How many hand-overs are ahead of the first of these. */
        int place = Integer.MAX_VALUE;

        /** How many claims must be read to reach it. */
        int depth;

        /** When the queue last moved; during a turn, when it will. */
        long movedAt;
    }

    private final Lane lane;
    private final Queues queues;
    private final Sessions sessions;
    private final LockStore.Listener listener;
    private final Notifications notifications;
    private final Map<String, Wait> byKey = new HashMap<>();
    private final Map<String, String> keyById = new HashMap<>();
    private @Nullable Future<?> nextPoll;
    private long nextPollAt;
    private long pollCost;
    private long pollCostBefore;

    Waiters(Lane lane, Queues queues, Sessions sessions, LockStore.Listener listener, Notifications notifications) {
        this.lane = lane;
        this.queues = queues;
        this.sessions = sessions;
        this.listener = listener;
        this.notifications = notifications;
    }

    void add(String key, String id) {
        byKey.computeIfAbsent(key, absent -> new Wait()).ids.add(id);
        keyById.put(id, key);
        notifications.start(ids -> lane.execute(() -> notified(ids)));
    }

    void remove(String key, String id) {
        Wait wait = byKey.get(key);
        if (keyById.remove(id) != null && wait != null && wait.ids.remove(id) && wait.ids.isEmpty()) {
            byKey.remove(key);
        }
    }

    boolean any(String key) {
        return byKey.containsKey(key);
    }

    /** Tells the engine what a queue's front means for those who wait in it, and plans the next look. */
    void look(String key, Front front) {
        Wait wait = byKey.get(key);
        if (wait == null) {
            return;
        }
        Session session = sessions.current();
        int granted = front.granted();
        int first = 0;
        for (; first < front.entries().size(); first++) {
            Entry entry = front.entries().get(first);
            if (!wait.ids.contains(entry.id())) {
                continue;
            }
            if (first >= granted) {
                break;
            }
            remove(key, entry.id());
            if (session != null && session.id().equals(entry.session())) {
                listener.granted(entry.id(), entry.token());
            } else {
                listener.wake(entry.id());
            }
            wait.place = Integer.MAX_VALUE;
        }
        if (front.whole()) {
            for (String id : List.copyOf(wait.ids)) {
                if (front.indexOf(id) < 0) {
                    remove(key, id);
                    listener.wake(id);
                }
            }
        }
        if (!wait.ids.isEmpty()) {
            long now = System.nanoTime();
            int place = front.handOvers(granted, first);
            wait.depth = first < front.entries().size() ? Math.min(first, DEEPEST) : DEEPEST;
            wait.movedAt = place == wait.place ? wait.movedAt : now;
            wait.place = place;
            if (front.keptPlace() != null) {
                wait.movedAt =
                        now + TimeUnit.MICROSECONDS.toNanos(front.keptPlace().microsLeft());
            }
            pollWithin(pause(place, now - wait.movedAt));
        }
    }

    private long pause(int place, long still) {
        long handOver = Math.max(PAUSE_PER_PLACE, POLLS_PER_HAND_OVER * Math.min(pollCost, pollCostBefore));
        long least = SHORTEST_PAUSE + place * handOver;
        if (notifications.arrive()) {
            boolean quicker = least < NOTICE_DELAY && still >= 0 && still < 2 * NOTICE_DELAY;
            return quicker ? Math.max(least, still / PATIENCE) : NOTIFIED_PAUSE;
        }
        long pause = still < 0
                ? Math.min(least - still, (2L * place + 1) * PAUSE_IN_TURN)
                : Math.max(least, still / PATIENCE);
        return Math.min(pause, LONGEST_PAUSE);
    }

    /** An empty list means that notifications may have been missed. */
    private void notified(List<String> ids) throws SQLException {
        if (ids.isEmpty()) {
            pollWithin(0);
        }
        read(ids.stream()
                .filter(keyById::containsKey)
                .map(keyById::get)
                .distinct()
                .toList());
    }

    private void pollWithin(long pause) {
        // However many names are awaited, polling leaves half of the lane's time to other work.
        long delay = byKey.size() > 1 ? Math.max(pause, pollCost) : pause;
        long at = System.nanoTime() + delay;
        if (nextPoll == null || at - nextPollAt < 0) {
            if (nextPoll != null) {
                nextPoll.cancel(false);
            }
            nextPollAt = at;
            nextPoll = lane.schedule(this::poll, delay);
        }
    }

    private void poll() throws SQLException {
        nextPoll = null;
        long start = System.nanoTime();
        try {
            read(List.copyOf(byKey.keySet()));
            pollCostBefore = pollCost;
            pollCost = System.nanoTime() - start;
        } finally {
            if (nextPoll == null && !byKey.isEmpty()) {
                pollWithin(NOTIFIED_PAUSE);
            }
        }
    }

    private void read(List<String> keys) throws SQLException {
        Map<String, Front> fronts = new HashMap<>();
        for (List<String> some : JdbcStore.batches(keys)) {
            int depth = some.stream()
                    .mapToInt(key -> requireNonNull(byKey.get(key)).depth)
                    .sum();
            fronts.putAll(queues.fronts(some, depth));
        }
        fronts.forEach(this::look);
    }
}
