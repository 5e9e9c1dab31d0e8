package dev.holdfast.engine;

import dev.holdfast.LockException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.Request;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Sends tickets' requests in batches, with no timer: a request goes out as soon as the guard is left, unless its lane's
 * window is full, and then it goes with whatever else has gathered. All of it runs inside the guard.
 */
final class Batcher {
    /** A batch that is out for this long means that the store is not answering, though it has not failed yet. */
    private static final long STALL_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    private static final class Lane {
        final ArrayDeque<StoreTicket> ready = new ArrayDeque<>();
        final Set<Batch> out = new LinkedHashSet<>();
        boolean flushDue;

        /** A failure in its last batch. */
        @Nullable
        LockException failure;
    }

    private static final class Batch {
        final Lane lane;
        final long sentAt;
        final List<StoreTicket> tickets = new ArrayList<>();
        final List<Request> requests = new ArrayList<>();

        Batch(Lane lane, long sentAt) {
            this.lane = lane;
            this.sentAt = sentAt;
        }
    }

    private final Link link;
    private final Guard guard;
    private final Map<Integer, Lane> lanes = new HashMap<>();

    /** By name, the new tickets in arrival order. Only the first may be sent, so that they reach the store in order. */
    private final Map<Name, ArrayDeque<StoreTicket>> entering = new HashMap<>();

    private boolean stopped;

    Batcher(Link link, Guard guard) {
        this.link = link;
        this.guard = guard;
    }

    /** Takes a new ticket. */
    void enter(StoreTicket ticket) {
        ArrayDeque<StoreTicket> line = entering.computeIfAbsent(ticket.claim().name(), name -> new ArrayDeque<>(1));
        line.add(ticket);
        if (line.size() == 1) {
            add(ticket);
        }
    }

    /** Takes a ticket that has something to send. */
    void add(StoreTicket ticket) {
        if (ticket.lined) {
            return;
        }
        ticket.lined = true;
        Lane lane = lanes.computeIfAbsent(link.store.lane(ticket.claim().name()), number -> new Lane());
        lane.ready.add(ticket);
        flushLater(lane);
    }

    /** Waits for the guard to be left, so that a release and the claim that follows it share a batch. */
    private void flushLater(Lane lane) {
        if (!stopped && !lane.flushDue && lane.out.size() < link.store.maxInFlight() && !lane.ready.isEmpty()) {
            lane.flushDue = true;
            guard.later(() -> flush(lane));
        }
    }

    /** Sends within the same effect, so that the store is at work while the last batch's callers are being woken. */
    private void flush(Lane lane) {
        Batch batch = guard.get(() -> draw(lane));
        if (!batch.requests.isEmpty()) {
            send(batch);
        }
    }

    private Batch draw(Lane lane) {
        Batch batch = new Batch(lane, link.scheduler.nanoTime());
        int most = link.store.maxBatch();
        while (!lane.ready.isEmpty() && batch.requests.size() < most) {
            StoreTicket ticket = lane.ready.remove();
            ticket.lined = false;
            Request request = ticket.draw();
            if (request == null) {
                admitNext(ticket);
            } else {
                batch.tickets.add(ticket);
                batch.requests.add(request);
            }
        }
        lane.flushDue = false;
        if (!batch.requests.isEmpty()) {
            lane.out.add(batch);
            flushLater(lane);
        }
        return batch;
    }

    private void send(Batch batch) {
        Stages.onDone(
                link.send(store -> store.apply(batch.requests)),
                (outcomes, error) -> guard.run(() -> {
                    if (error != null) {
                        fail(batch, link.failure(error));
                    } else if (outcomes.size() != batch.requests.size()) {
                        fail(batch, new LockUnavailableException(link + " did not answer each request of a batch"));
                    } else {
                        answer(batch, outcomes);
                    }
                }));
    }

    private void fail(Batch batch, LockException cause) {
        answer(batch, Collections.nCopies(batch.requests.size(), new Outcome.Failed(cause)));
    }

    private void answer(Batch batch, List<Outcome> outcomes) {
        if (!batch.lane.out.remove(batch)) {
            return;
        }

        flushLater(batch.lane);
        long now = link.scheduler.nanoTime();
        batch.lane.failure = null;
        for (int i = 0; i < outcomes.size(); i++) {
            if (outcomes.get(i) instanceof Outcome.Failed failed
                    && failed.cause() instanceof LockUnavailableException) {
                batch.lane.failure = failed.cause();
            }
            StoreTicket ticket = batch.tickets.get(i);
            ticket.answer(outcomes.get(i), now);
            admitNext(ticket);
        }
    }

    /** If this ticket was its name's entering one, lets the next go. */
    private void admitNext(StoreTicket ticket) {
        Name name = ticket.claim().name();
        ArrayDeque<StoreTicket> line = entering.get(name);
        if (line != null && line.peek() == ticket) {
            line.remove();
            if (line.isEmpty()) {
                entering.remove(name);
            } else {
                add(line.element());
            }
        }
    }

    void stop() {
        stopped = true;
    }

    /** Gives up on batches that are past the timeout. */
    void tick(long now) {
        for (Batch batch :
                lanes.values().stream().flatMap(lane -> lane.out.stream()).toList()) {
            if (now - batch.sentAt >= link.timeoutNanos) {
                fail(batch, link.timedOut());
            }
        }
    }

    @Nullable
    LockException trouble(Name name, long now) {
        Lane lane = lanes.get(link.store.lane(name));
        if (lane == null) {
            return null;
        }
        if (lane.failure == null
                && !lane.out.isEmpty()
                && now - lane.out.iterator().next().sentAt > STALL_NANOS) {
            return new LockUnavailableException(link + " is not answering");
        }
        return lane.failure;
    }
}
