package dev.holdfast.etcd;

import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.ClientInterceptor;
import io.grpc.ForwardingClientCall.SimpleForwardingClientCall;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;

/** Stands between a real server and one method's caller, to show it what another version of etcd would. */
abstract class Replies implements ClientInterceptor {
    private final String method;

    Replies(String method) {
        this.method = method;
    }

    abstract <A> ClientCall.Listener<A> before(ClientCall.Listener<A> caller, ClientCall<?, A> call);

    @Override
    public <Q, A> ClientCall<Q, A> interceptCall(MethodDescriptor<Q, A> called, CallOptions options, Channel next) {
        ClientCall<Q, A> call = next.newCall(called, options);
        if (!method.equals(called.getBareMethodName())) {
            return call;
        }
        return new SimpleForwardingClientCall<>(call) {
            @Override
            public void start(Listener<A> caller, Metadata headers) {
                call.start(before(caller, call), headers);
            }
        };
    }
}
