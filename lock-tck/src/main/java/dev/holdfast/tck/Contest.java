package dev.holdfast.tck;

import static dev.holdfast.tck.Time.PATIENCE;
import static dev.holdfast.tck.Trial.assertBusy;
import static dev.holdfast.tck.Trial.assertNoOverlap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockConfigException;
import dev.holdfast.LockLostException;
import dev.holdfast.tck.Trial.Remote;
import java.util.concurrent.CompletableFuture;

/** A holder with a long lease, and a rival with a short one, which waits for it and holds another name. */
final class Contest {
    final Remote holder;
    final Remote rival;

    private final Trial t;
    private final Hold hold;
    private final Hold rivalsOwn;
    private CompletableFuture<Hold> waiter;
    private CompletableFuture<Boolean> overlap;

    Contest(Trial t, Subject.Route holderRoute, Subject.Route rivalRoute) throws Exception {
        this.t = t;
        holderRoute.builder().lease(t.longerLease(2));
        holder = t.remote(holderRoute);
        rival = t.remote(rivalRoute);
        hold = t.take(holder.client().lock(t.name));
        rivalsOwn = t.take(rival.client().lock(t.name + "own"));
        waiter = t.queue(rival.client().lock(t.name));
        overlap = Trial.overlap(hold, waiter);
        Time.await(
                "the rival waits",
                () -> !holder.client().inspect(t.name).orElseThrow().waiters().isEmpty());
    }

    long highestToken() {
        return Math.max(hold.token(), rivalsOwn.token());
    }

    /** If the rival finds that the store's tokens have gone back, {@code operator} does what its error says. */
    Hold awaitSuccessor(Runnable operator) throws Exception {
        Time.await("the rival is granted", () -> {
            try {
                Time.get(waiter);
                return true;
            } catch (LockConfigException refusal) {
                assertThat(refusal).hasMessageContaining("raise-tokens");
                tryToRaise(operator);
                waiter = t.queue(rival.client().lock(t.name));
                overlap = Trial.overlap(hold, waiter);
                return false;
            }
        });
        assertNoOverlap(overlap);
        assertThat(rivalsOwn.isValid())
                .as("the rival's hold from the old store is valid")
                .isFalse();
        return waiter.join();
    }

    private static void tryToRaise(Runnable operator) {
        try {
            operator.run();
        } catch (LockConfigException stillRegistered) {
            // The rival is about to leave the roll of clients.
        }
    }

    void assertBothRecover(Hold successor) throws Exception {
        assertThatThrownBy(hold::close).isInstanceOf(LockLostException.class);
        holder.client().lock(t.name + "after").call(PATIENCE, Hold::token);
        DistributedLock lock = holder.client().lock(t.name);
        assertBusy(lock);
        successor.close();
        assertThat(t.take(lock).token()).isGreaterThan(successor.token());
    }
}
