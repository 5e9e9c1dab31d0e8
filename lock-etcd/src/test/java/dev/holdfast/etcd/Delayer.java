package dev.holdfast.etcd;

import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.ClientInterceptor;
import io.grpc.ForwardingClientCall;
import io.grpc.ForwardingClientCallListener.SimpleForwardingClientCallListener;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;

/** Holds back the end of one request, so that the server acts on it only when the test says. */
final class Delayer implements ClientInterceptor {
    final AtomicBoolean armed = new AtomicBoolean();
    final CompletableFuture<Runnable> held = new CompletableFuture<>();
    final CompletableFuture<Status> answered = new CompletableFuture<>();
    volatile Predicate<Object> only = request -> true;

    @Override
    public <Q, A> ClientCall<Q, A> interceptCall(MethodDescriptor<Q, A> method, CallOptions options, Channel next) {
        ClientCall<Q, A> call = next.newCall(method, options);
        if (!armed.get()) {
            return call;
        }
        return new ForwardingClientCall.SimpleForwardingClientCall<>(call) {
            private volatile Q request;

            @Override
            public void start(Listener<A> listener, Metadata headers) {
                call.start(
                        new SimpleForwardingClientCallListener<>(listener) {
                            @Override
                            public void onClose(Status status, Metadata trailers) {
                                super.onClose(status, trailers);
                                if (request != null) {
                                    answered.complete(status);
                                }
                            }
                        },
                        headers);
            }

            @Override
            public void sendMessage(Q message) {
                if (only.test(message) && armed.getAndSet(false)) {
                    request = message;
                } else {
                    call.sendMessage(message);
                }
            }

            @Override
            public void halfClose() {
                if (request == null) {
                    call.halfClose();
                    return;
                }
                held.complete(() -> {
                    call.sendMessage(request);
                    call.halfClose();
                });
            }
        };
    }
}
