package dev.holdfast.spring;

import dev.holdfast.Hold;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.transaction.reactive.TransactionContext;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.ContextView;

/** Locks around one subscription to a method's {@code Mono} or {@code Flux}. Only such methods load this class. */
final class ReactiveCall {
    private final AsyncCall call;
    private final WorkTransactions transactions;

    /** The method's publisher, once the lock is granted and the method has returned. It never fails. */
    private final CompletableFuture<Flux<Object>> work;

    private final CompletableFuture<@Nullable Throwable> workEnded = new CompletableFuture<>();
    private final CompletableFuture<Void> released;

    private ReactiveCall(AsyncCall call, @Nullable ReactiveTransaction callers) {
        this.call = call;
        this.transactions = new WorkTransactions(call, callers);
        this.work = call.take().handle(this::assemble);
        // A cancel may come at any moment, so the release also waits until the method is not running and never will.
        this.released = work.thenCompose(body -> workEnded)
                .thenCompose(failure -> transactions.end().thenCompose(ended -> call.end(failure)));
    }

    static Object run(RunningCalls calls, GuardedMethod method, MethodInvocation invocation) {
        boolean nested = CurrentHold.isPresent();
        Flux<Object> locked = Flux.deferContextual(context -> Flux.usingWhen(
                Mono.fromSupplier(() -> start(calls, method, invocation, context, nested)),
                ReactiveCall::signals,
                // A failure is among the signals by now, and would be wrapped if a clean-up repeated it.
                started -> started.end(null).onErrorComplete(),
                (started, failure) -> started.end(failure).onErrorComplete(),
                started -> started.end(null).onErrorComplete()));
        if (method.rule().blocks()) {
            locked = locked.subscribeOn(Schedulers.boundedElastic());
        }
        return method.shape() == GuardedMethod.Shape.MONO ? locked.singleOrEmpty() : locked;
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
        return new ReactiveCall(
                new AsyncCall(calls, method, invocation, callers, nested || context.hasKey(Hold.class)), callers);
    }

    private Flux<Object> assemble(@Nullable Hold hold, @Nullable Throwable failure) {
        if (hold == null) {
            return failure == null ? Flux.empty() : Flux.error(failure);
        }
        try {
            Publisher<?> body = (Publisher<?>) Objects.requireNonNull(call.proceed(hold), "The method returned null");
            // The sink forgets its subscriber, which a hold that is left to a transaction must not keep alive.
            Sinks.Empty<Void> lost = Sinks.empty();
            hold.onLost(lost::tryEmitEmpty);
            // A loss cancels the work, which may have no end of its own. The release then reports the loss.
            return Flux.<Object>from(body)
                    .doOnNext(this::checkValue)
                    .takeUntilOther(lost.asMono())
                    .contextWrite(context -> transactions.watch(context.put(Hold.class, hold)));
        } catch (Throwable e) {
            return Flux.error(e);
        }
    }

    private void checkValue(Object value) {
        if (call.method.shape() == GuardedMethod.Shape.MONO) {
            call.method.finished(value);
        }
    }

    private Flux<Object> signals() {
        return Mono.fromFuture(work, true).flatMapMany(body -> body).concatWith(Mono.defer(() -> end(null)));
    }

    private Mono<Void> end(@Nullable Throwable failure) {
        call.cancel();
        workEnded.complete(failure);
        return Mono.fromFuture(released, true);
    }
}
