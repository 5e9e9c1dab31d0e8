package dev.holdfast.spring;

import dev.holdfast.Hold;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.ContextView;

/** Locks around one subscription to a method's {@code Mono} or {@code Flux}. Only such methods load this class. */
final class ReactiveCall {
    private final AsyncCall call;

    /** The method's publisher, once the lock is granted and the method has returned. It never fails. */
    private final CompletableFuture<Flux<Object>> work;

    private final CompletableFuture<@Nullable Throwable> workEnded = new CompletableFuture<>();
    private final CompletableFuture<Void> released;

    private ReactiveCall(AsyncCall call) {
        this.call = call;
        this.work = call.take().handle(this::assemble);
        // A cancel may come at any moment, so the release also waits until the method is not running and never will.
        this.released = work.thenCompose(body -> workEnded).thenCompose(call::end);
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
        TransactionHolds transaction = ReactiveTransaction.current(context);
        return new ReactiveCall(
                new AsyncCall(calls, method, invocation, transaction, nested || context.hasKey(Hold.class)));
    }

    private Flux<Object> assemble(@Nullable Hold hold, @Nullable Throwable failure) {
        if (hold == null) {
            return failure == null ? Flux.empty() : Flux.error(failure);
        }
        try {
            Publisher<?> body = (Publisher<?>) Objects.requireNonNull(call.proceed(hold), "The method returned null");
            // A loss cancels the work, which may have no end of its own. The release then reports the loss.
            return Flux.<Object>from(body)
                    .takeUntilOther(Mono.create(lost -> hold.onLost(lost::success)))
                    .contextWrite(context -> context.put(Hold.class, hold));
        } catch (Throwable e) {
            return Flux.error(e);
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
