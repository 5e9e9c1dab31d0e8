import org.jspecify.annotations.NullMarked;

/** Locks on etcd. */
@NullMarked
module dev.holdfast.etcd {
    requires static org.jspecify;
    requires com.google.common;
    requires dev.holdfast;
    requires io.grpc;
    requires io.grpc.netty;
    requires io.netty.buffer;
    requires io.netty.handler;
    requires jetcd.core;

    // jetcd and gRPC are automatic modules, which cannot ask for the named modules that they need.
    requires dev.failsafe.core;
    requires io.netty.codec.http2;
    requires io.netty.handler.proxy;
    requires io.vertx.core;
    requires java.logging;
    requires java.naming;
    requires org.slf4j;

    provides dev.holdfast.spi.Backend with
            dev.holdfast.etcd.EtcdBackend;
}
