package dev.holdfast.session;

import dev.holdfast.LockException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.Request;
import dev.holdfast.store.StoreConnection;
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
 * Sends claims' requests in batches, with no timer. A request goes out as soon as the loop has run the tasks that are
 * already queued, unless its lane's window is full; then it goes with whatever else has gathered. It runs in the engine loop.
 */
final class Batcher {
    /** A batch that is out for this long means that the store is not answering, though it has not failed yet. */
    private static final long STALL_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    private static final class Lane {
        final ArrayDeque<StoreClaim> ready = new ArrayDeque<>();
        final Set<Batch> out = new LinkedHashSet<>();
        boolean flushDue;

        /** A failure in its last batch. */
        @Nullable
        LockException failure;
    }

    private static final class Batch {
        final Lane lane;
        final long sentAt;
        final List<StoreClaim> claims = new ArrayList<>();
        final List<Request> requests = new ArrayList<>();

        Batch(Lane lane, long sentAt) {
            this.lane = lane;
            this.sentAt = sentAt;
        }
    }

    private final StoreConnection connection;
    private final Map<Integer, Lane> lanes = new HashMap<>();

    /** By name, the new claims in arrival order. Only the first may be sent, so that they reach the store in order. */
    private final Map<Name, ArrayDeque<StoreClaim>> entering = new HashMap<>();

    Batcher(StoreConnection connection) {
        this.connection = connection;
    }

    /** Takes a new claim. */
    void enter(StoreClaim claim) {
        ArrayDeque<StoreClaim> arrivals = entering.computeIfAbsent(claim.name(), name -> new ArrayDeque<>(1));
        arrivals.add(claim);
        if (arrivals.size() == 1) {
            add(claim);
        }
    }

    /** Takes a claim that has something to send. */
    void add(StoreClaim claim) {
        if (!claim.joinBatcher()) {
            return;
        }
        Lane lane = lanes.computeIfAbsent(connection.store().lane(claim.name()), number -> new Lane());
        lane.ready.add(claim);
        flushLater(lane);
    }

    /** Lets the queued tasks run first, so that a release and the claim that follows it share a batch. */
    private void flushLater(Lane lane) {
        if (!lane.flushDue && lane.out.size() < connection.store().maxInFlight() && !lane.ready.isEmpty()) {
            lane.flushDue = true;
            connection.loop().submit(() -> flush(lane));
        }
    }

    private void flush(Lane lane) {
        Batch batch = draw(lane);
        if (!batch.requests.isEmpty() && connection.isAttached()) {
            send(batch);
        }
    }

    private Batch draw(Lane lane) {
        Batch batch = new Batch(lane, connection.scheduler().nanoTime());
        int most = connection.store().maxBatch();
        while (!lane.ready.isEmpty() && batch.requests.size() < most) {
            StoreClaim claim = lane.ready.remove();
            Request request = claim.draw();
            if (request == null) {
                admitNext(claim);
            } else {
                batch.claims.add(claim);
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
        connection.send(store -> store.apply(batch.requests), (outcomes, failure) -> {
            if (failure != null) {
                fail(batch, failure);
            } else if (outcomes.size() != batch.requests.size()) {
                fail(batch, new LockUnavailableException(connection + " did not answer each request of a batch"));
            } else {
                answer(batch, outcomes);
            }
        });
    }

    private void fail(Batch batch, LockException cause) {
        answer(batch, Collections.nCopies(batch.requests.size(), new Outcome.Failed(cause)));
    }

    private void answer(Batch batch, List<Outcome> outcomes) {
        if (!batch.lane.out.remove(batch)) {
            return;
        }

        flushLater(batch.lane);
        long now = connection.scheduler().nanoTime();
        batch.lane.failure = null;
        for (int i = 0; i < outcomes.size(); i++) {
            if (outcomes.get(i) instanceof Outcome.Failed failed
                    && failed.cause() instanceof LockUnavailableException) {
                batch.lane.failure = failed.cause();
            }
            StoreClaim claim = batch.claims.get(i);
            claim.answer(outcomes.get(i), now);
            admitNext(claim);
        }
    }

    /** If this claim was its name's entering one, lets the next go. */
    private void admitNext(StoreClaim claim) {
        Name name = claim.name();
        ArrayDeque<StoreClaim> arrivals = entering.get(name);
        if (arrivals != null && arrivals.peek() == claim) {
            arrivals.remove();
            if (arrivals.isEmpty()) {
                entering.remove(name);
            } else {
                add(arrivals.element());
            }
        }
    }

    /** Gives up on batches that are past the timeout. */
    void tick(long now) {
        for (Batch batch :
                lanes.values().stream().flatMap(lane -> lane.out.stream()).toList()) {
            if (now - batch.sentAt >= connection.timeoutNanos()) {
                fail(batch, connection.timedOut());
            }
        }
    }

    @Nullable
    LockException trouble(Name name, long now) {
        Lane lane = lanes.get(connection.store().lane(name));
        if (lane == null) {
            return null;
        }
        if (lane.failure == null
                && !lane.out.isEmpty()
                && now - lane.out.iterator().next().sentAt > STALL_NANOS) {
            return new LockUnavailableException(connection + " is not answering");
        }
        return lane.failure;
    }
}
