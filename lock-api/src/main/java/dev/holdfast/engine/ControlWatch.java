package dev.holdfast.engine;

import dev.holdfast.LockException;
import dev.holdfast.spi.StoredRecord;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A session's copy of the control record, which is also how it knows that its address still leads to the same store. The
 * copy never goes back, and is written to a store that has lost it. It runs inside the guard.
 */
final class ControlWatch implements RepeatedRead.Handler<@Nullable StoredRecord> {
    /** Hears of each read. */
    interface Reader {
        void read(List<String> revoked, long sentAt);

        /** The store has another identity, or none. Holds that were granted before may be missing from it. */
        void replaced();

        void failed(LockException cause);
    }

    private final Link link;
    private final Guard guard;
    private final Reader reader;
    private final RepeatedRead<@Nullable StoredRecord> reads;
    private final List<Runnable> withheld = new ArrayList<>();
    private Control control;
    private int doubts;

    ControlWatch(Link link, Guard guard, Control first, Reader reader) {
        this.link = link;
        this.guard = guard;
        this.control = first;
        this.reader = reader;
        this.reads = new RepeatedRead<@Nullable StoredRecord>(link, guard, store -> store.read(Control.KEY), this);
    }

    Control control() {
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
        Control found = Control.parse(stored, link);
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

    private void write(@Nullable StoredRecord old, Control next, Runnable then) {
        String expected = old == null ? null : old.value();
        guard.later(() -> Stages.after(
                link.call(store -> store.compareAndSet(Control.KEY, expected, next.encode(), null)),
                () -> guard.run(then)));
    }

    @Override
    public void failed(LockException cause) {
        reader.failed(cause);
    }
}
