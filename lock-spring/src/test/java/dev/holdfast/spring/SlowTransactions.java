package dev.holdfast.spring;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.reactive.AbstractReactiveTransactionManager;
import org.springframework.transaction.reactive.GenericReactiveTransaction;
import org.springframework.transaction.reactive.TransactionSynchronizationManager;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/** Spring's reactive transactions over a database that answers a commit or a rollback when the test says so. */
final class SlowTransactions extends AbstractReactiveTransactionManager {
    /** What every driver's statement does first, to find its connection. */
    static final Mono<TransactionSynchronizationManager> STATEMENT =
            TransactionSynchronizationManager.forCurrentTransaction();

    final AtomicInteger overlappingCommits = new AtomicInteger();
    final AtomicInteger unended = new AtomicInteger();
    final AtomicInteger committing = new AtomicInteger();
    private final BlockingQueue<Map.Entry<String, Sinks.Empty<Void>>> sent = new LinkedBlockingQueue<>();
    private volatile boolean automatic;

    /** Waits for the next ending, which must be this one, and returns the means to answer it. */
    Sinks.Empty<Void> next(String ending) throws InterruptedException {
        Map.Entry<String, Sinks.Empty<Void>> next = sent.poll(SpringCase.PATIENCE.toSeconds(), TimeUnit.SECONDS);
        assertThat(next).extracting(Map.Entry::getKey).isEqualTo(ending);
        return next.getValue();
    }

    /** From now on, each ending is answered after a moment. */
    void answerSoon() {
        automatic = true;
    }

    /** A statement that notes whether another transaction's commit is still out. */
    Mono<?> exclusiveStatement() {
        return STATEMENT.doOnNext(state -> overlappingCommits.addAndGet(committing.get()));
    }

    private Mono<Void> send(String ending) {
        unended.decrementAndGet();
        if (automatic) {
            return Mono.fromFuture(CompletableFuture.runAsync(
                    () -> {}, CompletableFuture.delayedExecutor(200, TimeUnit.MICROSECONDS)));
        }
        Sinks.Empty<Void> answer = Sinks.empty();
        return answer.asMono().doOnRequest(demand -> sent.add(Map.entry(ending, answer)));
    }

    @Override
    protected Object doGetTransaction(TransactionSynchronizationManager state) {
        return state.isActualTransactionActive();
    }

    @Override
    protected boolean isExistingTransaction(Object active) {
        return (Boolean) active;
    }

    @Override
    protected Mono<Void> doBegin(TransactionSynchronizationManager state, Object tx, TransactionDefinition how) {
        unended.incrementAndGet();
        return Mono.empty();
    }

    @Override
    protected Mono<Object> doSuspend(TransactionSynchronizationManager state, Object tx) {
        return Mono.empty();
    }

    @Override
    protected Mono<Void> doSetRollbackOnly(TransactionSynchronizationManager state, GenericReactiveTransaction tx) {
        return Mono.empty();
    }

    @Override
    protected Mono<Void> doCommit(TransactionSynchronizationManager state, GenericReactiveTransaction tx) {
        committing.incrementAndGet();
        return send("commit").doOnTerminate(committing::decrementAndGet);
    }

    @Override
    protected Mono<Void> doRollback(TransactionSynchronizationManager state, GenericReactiveTransaction tx) {
        return send("rollback");
    }
}
