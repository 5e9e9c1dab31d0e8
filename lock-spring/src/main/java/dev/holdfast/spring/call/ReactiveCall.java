package dev.holdfast.spring.call;

import dev.holdfast.Hold;
import dev.holdfast.spring.jpa.ThreadSessions;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.transaction.reactive.TransactionContext;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * Locks around one subscription to a method's {@code Mono} or {@code Flux}. Only such methods load this class.
 *
 * <p>Reactor does not say when cancelled work has stopped, and a blocking call on a worker does not stop. So a started
 * {@code Mono} is kept from the cancel, and runs on to its end. A {@code Flux} may have no end but a cancel. In a caller's
 * transaction, which the cancel rolls back, statements that ran on would each commit by themselves.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Those callbacks only pass an end on.
public final class ReactiveCall {
    /** How long a {@code Mono} may run on after a cancel. */
    public static final Duration RUN_ON = Duration.ofMinutes(5);

    private static final System.Logger LOG = System.getLogger(ReactiveCall.class.getName());

    private final AsyncCall call;
    private final WorkTransactions transactions;
    private final boolean runsOn;

    /** The call whose work this is part of. Null in a transaction too, where nothing runs on. */
    private final @Nullable ReactiveCall outer;

    /** The cancelled calls in this one's work, which may still be running under this lock too. */
    private final Set<ReactiveCall> leftBehind = ConcurrentHashMap.newKeySet();

    /** Cancels the work. It forgets its subscriber, which a hold that is left to a transaction must not keep alive. */
    private final Sinks.Empty<Void> stop = Sinks.empty();

    /** The method's publisher, once the lock is granted and the method has returned. It never fails. */
    private final CompletableFuture<Flux<Object>> work;

    private final CompletableFuture<@Nullable Throwable> workEnded = new CompletableFuture<>();
    private final CompletableFuture<Void> released;

    private ReactiveCall(AsyncCall call, @Nullable ReactiveTransaction callers, ContextView context, boolean here) {
        boolean transactional = callers != null;
        this.call = call;
        this.transactions = new WorkTransactions(call, callers);
        this.runsOn = !transactional && call.method.shape() == GuardedMethod.Shape.MONO;
        this.outer = transactional ? null : context.getOrDefault(ReactiveCall.class, null);
        CompletableFuture<@Nullable Hold> taken = call.take();
        if (here) {
            call.await(taken);
        }
        this.work = taken.handle(this::assemble);
        // A cancel may come at any moment, so the release also waits until the method is not running and never will.
        this.released = work.thenCompose(body -> workEnded)
                .thenCompose(failure -> leftBehindEnded()
                        .thenCompose(ended -> transactions.end())
                        .thenCompose(ended -> call.end(failure)));
    }

    static Object run(RunningCalls calls, GuardedMethod method, MethodInvocation invocation) {
        boolean nested = HoldStack.isPresent();
        Flux<Object> locked = Flux.deferContextual(context -> Flux.usingWhen(
                Mono.fromSupplier(() -> start(calls, method, invocation, context, nested)),
                started -> started.signals(context),
                // A failure is among the signals by now, and would be wrapped if a clean-up repeated it.
                started -> started.end(null).onErrorComplete(),
                (started, failure) -> started.end(failure).onErrorComplete(),
                ReactiveCall::cancel));
        Flux<Object> placed = method.rule().blocks()
                ? Flux.defer(() -> needsThisThread() ? locked : locked.subscribeOn(Schedulers.boundedElastic()))
                : locked;
        return method.shape() == GuardedMethod.Shape.MONO ? placed.singleOrEmpty() : placed;
    }

    /** Whether the subscriber's thread has a blocking transaction or managed entities, which no other thread can use. */
    private static boolean needsThisThread() {
        return !Schedulers.isInNonBlockingThread()
                && (TransactionSynchronizationManager.isActualTransactionActive() || ThreadSessions.haveEntities());
    }

    private static ReactiveCall start(
            RunningCalls calls,
            GuardedMethod method,
            MethodInvocation invocation,
            ContextView context,
            boolean nested) {
        ReactiveTransaction callers = context.hasKey(TransactionContext.class)
                ? ReactiveTransaction.in(context.get(TransactionContext.class))
                : null;
        boolean here = needsThisThread();
        TransactionHolds transaction = callers == null && here ? ThreadTransaction.current() : callers;
        return new ReactiveCall(
                new AsyncCall(calls, method, invocation, transaction, nested || context.hasKey(Hold.class)),
                callers,
                context,
                here);
    }

    private Flux<Object> assemble(@Nullable Hold hold, @Nullable Throwable failure) {
        if (hold == null) {
            return failure == null ? Flux.empty() : Flux.error(failure);
        }
        try {
            Publisher<?> body = (Publisher<?>) Objects.requireNonNull(call.proceed(hold), "The method returned null");
            hold.onLost(stop::tryEmitEmpty);
            // A loss cancels the work, which may have no end of its own. The release then reports the loss.
            return Flux.<Object>from(body)
                    .doOnNext(this::checkValue)
                    .takeUntilOther(stop.asMono())
                    .contextWrite(context ->
                            transactions.watch(context.put(Hold.class, hold).put(ReactiveCall.class, this)));
        } catch (Throwable e) {
            return Flux.error(e);
        }
    }

    private void checkValue(Object value) {
        if (call.method.shape() == GuardedMethod.Shape.MONO) {
            call.method.finished(value);
        }
    }

    private Flux<Object> signals(ContextView context) {
        Flux<Object> values = runsOn
                ? Mono.<Object>fromFuture(runApart(context), true).flux()
                : Mono.fromFuture(work, true).flatMapMany(body -> body);
        return values.concatWith(Mono.defer(() -> end(null)));
    }

    /** Subscribes where the caller's cancel does not reach. A failure comes to the caller from the release. */
    private CompletableFuture<?> runApart(ContextView context) {
        return work.thenCompose(body -> body.singleOrEmpty()
                        .contextWrite(empty -> Context.of(context))
                        .toFuture())
                .<@Nullable Object>handle((value, failure) -> {
                    workEnded.complete(failure);
                    return value;
                });
    }

    private Mono<Void> cancel() {
        if (outer != null) {
            Set<ReactiveCall> awaited = outer.leftBehind;
            awaited.add(this);
            released.whenComplete((nothing, failure) -> awaited.remove(this));
        }
        if (!runsOn) {
            return end(null).onErrorComplete();
        }
        call.cancel();
        return Mono.fromFuture(workEnded, true)
                .filter(failure -> call.hold != null)
                .doOnNext(failure -> warn("failed after its caller had cancelled", failure))
                .then()
                .or(outerStopped().doOnTerminate(stop::tryEmitEmpty))
                .timeout(RUN_ON, Mono.fromRunnable(() -> {
                    warn("is still running 5 minutes after a cancel, so it is cancelled and its lock released", null);
                    stop.tryEmitEmpty();
                }));
    }

    private CompletableFuture<Void> leftBehindEnded() {
        return CompletableFuture.allOf(
                        leftBehind.stream().map(inner -> inner.released).toArray(CompletableFuture<?>[]::new))
                .exceptionally(theirs -> null);
    }

    private Mono<Void> outerStopped() {
        return outer == null ? Mono.never() : outer.stop.asMono().or(outer.outerStopped());
    }

    private void warn(String what, @Nullable Throwable failure) {
        LOG.log(Level.WARNING, "The Mono of " + GuardedMethod.describe(call.method.method()) + " " + what, failure);
    }

    private Mono<Void> end(@Nullable Throwable failure) {
        call.cancel();
        workEnded.complete(failure);
        return Mono.fromFuture(released, true);
    }
}
