package dev.holdfast.etcd;

import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.ClientInterceptor;
import io.grpc.Context;
import io.grpc.ForwardingClientCall.SimpleForwardingClientCall;
import io.grpc.ForwardingClientCallListener.SimpleForwardingClientCallListener;
import io.grpc.Grpc;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import java.net.SocketAddress;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** gRPC reconnects without telling its callers. This runs a task before the first reply over each later connection. */
final class Reconnections implements ClientInterceptor {
    private final Runnable onReconnect;
    private final AtomicReference<@Nullable SocketAddress> socket = new AtomicReference<>();

    Reconnections(Runnable onReconnect) {
        this.onReconnect = onReconnect;
    }

    @Override
    public <Q, A> ClientCall<Q, A> interceptCall(MethodDescriptor<Q, A> method, CallOptions options, Channel next) {
        ClientCall<Q, A> call = next.newCall(method, options);
        return new SimpleForwardingClientCall<>(call) {
            @Override
            public void start(Listener<A> caller, Metadata headers) {
                Listener<A> watching = new SimpleForwardingClientCallListener<>(caller) {
                    @Override
                    public void onHeaders(Metadata reply) {
                        answeredOver(call.getAttributes().get(Grpc.TRANSPORT_ATTR_LOCAL_ADDR));
                        caller.onHeaders(reply);
                    }
                };
                call.start(watching, headers);
            }
        };
    }

    private void answeredOver(@Nullable SocketAddress local) {
        SocketAddress before = socket.getAndSet(local);
        if (before != null && !before.equals(local)) {
            Context.ROOT.run(onReconnect);
        }
    }
}
