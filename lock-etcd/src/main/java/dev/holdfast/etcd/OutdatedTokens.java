package dev.holdfast.etcd;

import io.etcd.jetcd.support.Errors;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.ClientInterceptor;
import io.grpc.ForwardingClientCall.SimpleForwardingClientCall;
import io.grpc.ForwardingClientCallListener.SimpleForwardingClientCallListener;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;

/** Rewords how older servers refuse a JWT from before a change to a user: jetcd logs in again only on the newer words. */
final class OutdatedTokens implements ClientInterceptor {
    private static final String OLDER = "auth: revision in header is old";
    private static final Status NEWER = Status.INVALID_ARGUMENT.withDescription(Errors.ERROR_AUTH_STORE_OLD);

    @Override
    public <Q, A> ClientCall<Q, A> interceptCall(MethodDescriptor<Q, A> method, CallOptions options, Channel next) {
        return new SimpleForwardingClientCall<>(next.newCall(method, options)) {
            @Override
            public void start(Listener<A> caller, Metadata headers) {
                Listener<A> reworded = new SimpleForwardingClientCallListener<>(caller) {
                    @Override
                    public void onClose(Status status, Metadata trailers) {
                        caller.onClose(OLDER.equals(status.getDescription()) ? NEWER : status, trailers);
                    }
                };
                super.start(reworded, headers);
            }
        };
    }
}
