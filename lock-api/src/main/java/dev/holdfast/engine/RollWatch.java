package dev.holdfast.engine;

import dev.holdfast.LockConfigException;
import dev.holdfast.LockException;
import dev.holdfast.spi.StoredClaim;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** Reads which clients are registered in a store, from time to time. It runs inside the guard. */
final class RollWatch implements RepeatedRead.Handler<List<StoredClaim>> {
    /** The least time between two reads, for each client on the roll. It keeps a large fleet's load linear. */
    private static final long NANOS_PER_MEMBER = TimeUnit.MILLISECONDS.toNanos(50);

    private final RepeatedRead<List<StoredClaim>> reads;
    private final Consumer<List<Member>> reader;
    private final Consumer<LockException> onFailure;
    private long readAt;
    private int size;

    RollWatch(Link link, Guard guard, Consumer<List<Member>> reader, Consumer<LockException> onFailure) {
        this.reads = new RepeatedRead<>(link, guard, store -> store.claims(Member.ROLL), this);
        this.reader = reader;
        this.onFailure = onFailure;
        this.readAt = link.scheduler.nanoTime();
    }

    /** Runs {@code then} after a read that was sent after this call. */
    void refresh(Runnable then) {
        reads.refresh(then);
    }

    /** Reads if the last read is older than {@code interval}. */
    void tick(long now, long interval) {
        reads.retry();
        if (now - readAt >= Math.max(interval, size * NANOS_PER_MEMBER)) {
            readAt = now;
            reads.sendIfIdle();
        }
    }

    @Override
    public void answered(List<StoredClaim> claims, long sentAt) {
        List<Member> members = new ArrayList<>();
        for (StoredClaim claim : claims) {
            try {
                members.add(Member.read(claim));
            } catch (LockConfigException damaged) {
                // A client does not start beside such a claim, but one that is running has no reason to stop.
            }
        }
        size = members.size();
        reader.accept(members);
    }

    @Override
    public void failed(LockException cause) {
        onFailure.accept(cause);
    }
}
