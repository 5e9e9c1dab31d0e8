package dev.holdfast.session;

import dev.holdfast.LockException;
import dev.holdfast.spi.StoredRecord;
import dev.holdfast.store.ControlRecord;
import dev.holdfast.store.StoreConnection;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A session's copy of the control record, which is also how it knows that its address still leads to the same store. The
 * copy never goes back, and is written to a store that has lost it. It runs in the engine loop.
 */
final class ControlWatch implements RepeatedRead.Handler<@Nullable StoredRecord> {
    /** Hears of each read. */
    interface Reader {
        void read(List<String> revoked, long sentAt);

        /** The store has another identity, or none. Holds that were granted before may be missing from it. */
        void replaced();

        void failed(LockException cause);
    }

    private final StoreConnection connection;
    private final Reader reader;
    private final RepeatedRead<@Nullable StoredRecord> reads;
    private final List<Runnable> withheld = new ArrayList<>();
    private volatile ControlRecord control;
    private int doubts;

    ControlWatch(StoreConnection connection, ControlRecord first, Reader reader) {
        this.connection = connection;
        this.control = first;
        this.reader = reader;
        this.reads = new RepeatedRead<@Nullable StoredRecord>(connection, store -> store.read(ControlRecord.KEY), this);
    }

    ControlRecord current() {
        return control;
    }

    /** Runs {@code then} after a read that was sent after this call. */
    void refresh(Runnable then) {
        reads.refresh(then);
    }

    void retry() {
        reads.retry();
    }

    void read() {
        reads.send();
    }

    /** The store has reconnected, so its identity is unknown until the next read. */
    void doubtIdentity() {
        doubts++;
        refresh(() -> {
            if (--doubts == 0) {
                List<Runnable> due = List.copyOf(withheld);
                withheld.clear();
                due.forEach(Runnable::run);
            }
        });
    }

    /** Runs {@code then} at once, or after a read if the store's identity is in doubt. */
    void whenIdentified(Runnable then) {
        if (doubts == 0) {
            then.run();
        } else {
            withheld.add(then);
        }
    }

    @Override
    public void answered(@Nullable StoredRecord stored, long sentAt) {
        ControlRecord found = ControlRecord.parse(stored, connection);
        boolean replaced = control.isReplacedBy(found);
        if (found.generation() >= control.generation()) {
            control = found;
        } else if (replaced) {
            control = control.carriedOverTo(found);
            // A read that overtook the write would look like a second replacement.
            reads.pause();
            write(stored, control, reads::resume);
        } else {
            // If the read was merely overtaken by a newer one, this compares with an old value and does nothing.
            write(stored, control.withRevoked(found.revoked()), () -> {});
        }
        if (replaced) {
            reader.replaced();
        }
        reader.read(found.revoked(), sentAt);
    }

    private void write(@Nullable StoredRecord old, ControlRecord next, Runnable then) {
        String expected = old == null ? null : old.value();
        connection.request(
                store -> store.compareAndSet(ControlRecord.KEY, expected, next.encode(), null), (_, _) -> then.run());
    }

    @Override
    public void failed(LockException cause) {
        reader.failed(cause);
    }
}
