package dev.holdfast.spring.call;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.reactive.TransactionContext;
import org.springframework.transaction.reactive.TransactionSynchronization;
import org.springframework.transaction.reactive.TransactionSynchronizationManager;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Mono;

/**
 * Follows one reactive transaction to its end, keeps holds until then, and rolls it back if one was lost.
 *
 * <p>Spring does not always report that end. A cancel in a {@code REQUIRES_NEW} ends both transactions at once, on the
 * one set of callbacks that they share: the outer one's are then never called, and the inner one's are called for the
 * outer one's rollback. So each wait here has a bound.
 */
public final class ReactiveTransaction extends TransactionHolds implements TransactionSynchronization {
    /** A rollback that outlasts the lock changes nothing that the next holder has read. */
    public static final Duration ROLLBACK_WAIT = Duration.ofSeconds(10);

    /** A commit that outlasts the lock does, so it gets much longer than a crash would give it. */
    public static final Duration COMMIT_WAIT = Duration.ofMinutes(1);

    /** After a suspension a dropped transaction looks like a slow one, so this must outlast any that is alive. */
    public static final Duration SILENCE_WAIT = Duration.ofMinutes(10);

    private static final System.Logger LOG = System.getLogger(ReactiveTransaction.class.getName());

    private final CompletableFuture<Void> ended = new CompletableFuture<>();
    private final CompletableFuture<Void> released = ended.thenCompose(nothing -> releaseAll());

    /** Ends this if Spring drops the transaction when no call is there to see the cancel. */
    private final Disposable.Swap silence = Disposables.swap();

    private volatile boolean suspended;

    // Guarded by this.
    private final List<Call> enclosing = new ArrayList<>();
    private boolean mayGoSilent;
    private boolean refusing;
    private boolean mayHaveWritten;
    private int commits;
    private int completions;

    private ReactiveTransaction() {}

    /** The transaction that is open in {@code context}, if one is. */
    static @Nullable ReactiveTransaction in(TransactionContext context) {
        TransactionSynchronizationManager transaction = new TransactionSynchronizationManager(context);
        // Branches of one pipeline may subscribe at once, and the context is not thread-safe.
        synchronized (context) {
            if (!transaction.isActualTransactionActive() || !transaction.isSynchronizationActive()) {
                return null;
            }
            for (TransactionSynchronization registered : transaction.getSynchronizations()) {
                if (registered instanceof ReactiveTransaction followed) {
                    return followed;
                }
            }
            ReactiveTransaction followed = new ReactiveTransaction();
            transaction.registerSynchronization(followed);
            return followed;
        }
    }

    /** Notes that this began under a call's lock, so that it commits only while that is held. */
    synchronized void beganUnder(Call call) {
        enclosing.add(call);
    }

    boolean isSuspended() {
        return suspended;
    }

    boolean hasEnded() {
        return ended.isDone();
    }

    /** For a transaction that nobody waits for any more: completes at its end, or when that is overdue. */
    CompletableFuture<?> endSoon() {
        Mono<Void> end = Mono.fromFuture(ended, true);
        Mono<Void> commit = end.timeout(
                COMMIT_WAIT,
                Mono.fromRunnable(() -> LOG.log(
                        Level.WARNING,
                        "Spring reported no end to a cancelled transaction's commit for a minute, so its locks are"
                                + " released. Check that the database is answering.")));
        return end.timeout(ROLLBACK_WAIT, Mono.defer(() -> refuseCommit() ? Mono.empty() : commit))
                .doOnTerminate(this::finish)
                .toFuture();
    }

    private void finish() {
        silence.dispose();
        reportCommit();
        ended.complete(null);
    }

    private synchronized void reportCommit() {
        if (mayHaveWritten) {
            enclosing.forEach(Call::committed);
            committed();
        }
    }

    private synchronized void rolledBack() {
        mayHaveWritten = false;
    }

    @Override
    synchronized boolean keep(Object identity, Call call) {
        boolean kept = super.keep(identity, call);
        restartSilence();
        return kept;
    }

    private synchronized void restartSilence() {
        if (mayGoSilent && keepsAny()) {
            silence.update(Mono.never()
                    .timeout(SILENCE_WAIT, Mono.fromRunnable(this::giveUp))
                    .subscribe());
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // That future only says when the holds have been let go.
    private void giveUp() {
        if (keepsAny()) {
            LOG.log(
                    Level.WARNING,
                    "Spring reported no end to a transaction for 10 minutes, so its locks are released and it cannot"
                            + " commit. A cancel inside a REQUIRES_NEW does that. If the transaction is only slow, put"
                            + " @Locked on the method that begins it.");
            endSoon();
        }
    }

    /** Spring resumes a transaction that it has dropped too, so a resumption only restarts the wait. */
    private synchronized void setSuspended(boolean now) {
        suspended = now;
        mayGoSilent = true;
        restartSilence();
    }

    /** False if it is too late. */
    synchronized boolean refuseCommit() {
        refusing = true;
        return commits == 0;
    }

    private synchronized void startCommit(boolean readOnly) {
        if (refusing) {
            throw new CancellationException("A @Locked or @RunOnce call has given up the lock that this transaction"
                    + " ran under, after a cancel or a long wait for its end, so it cannot commit");
        }
        ensureValid();
        enclosing.forEach(Call::ensureValid);
        commits++;
        mayHaveWritten |= !readOnly;
    }

    private synchronized void startCompletion() {
        completions++;
        mayGoSilent = true;
        restartSilence();
    }

    /** Whether the end that is being reported may be the outer transaction's, with this one's commit still out. */
    private synchronized boolean mayStillCommit(int status) {
        return !refuseCommit() && completions > 1 && (status != STATUS_COMMITTED || commits > 1);
    }

    private CompletableFuture<Void> releaseAll() {
        return CompletableFuture.allOf(end().stream().map(Call::releaseAsync).toArray(CompletableFuture<?>[]::new));
    }

    @Override
    public Mono<Void> suspend() {
        return Mono.fromRunnable(() -> setSuspended(true));
    }

    @Override
    public Mono<Void> resume() {
        return Mono.fromRunnable(() -> setSuspended(false));
    }

    /** Nothing is checked after the commit: Spring skips every afterCompletion once an afterCommit has failed. */
    @Override
    public Mono<Void> beforeCommit(boolean readOnly) {
        return Mono.fromRunnable(() -> startCommit(readOnly));
    }

    @Override
    public Mono<Void> beforeCompletion() {
        return Mono.fromRunnable(this::startCompletion);
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // That future only says when the holds have been let go.
    public Mono<Void> afterCompletion(int status) {
        return Mono.defer(() -> {
            if (mayStillCommit(status)) {
                endSoon();
                return Mono.empty();
            }
            if (status == STATUS_ROLLED_BACK) {
                rolledBack();
            }
            finish();
            return Mono.fromFuture(released, true).onErrorComplete();
        });
    }
}
