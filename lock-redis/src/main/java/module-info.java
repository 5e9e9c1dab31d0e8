import org.jspecify.annotations.NullMarked;

/** Locks on Redis: one server, Sentinel, Cluster and RedLock. */
@NullMarked
@SuppressWarnings("requires-automatic") // Redisson has no module descriptor.
module dev.holdfast.redis {
    requires static org.jspecify;
    requires dev.holdfast;
    requires io.netty.buffer;
    requires io.netty.common;
    requires io.netty.handler;
    requires io.netty.resolver;
    requires io.netty.resolver.dns;
    requires io.netty.transport;
    requires redisson;

    // Redisson needs these, and an automatic module cannot ask for them.
    requires io.netty.codec;
    requires org.slf4j;

    provides dev.holdfast.spi.Backend with
            dev.holdfast.redis.RedisBackend,
            dev.holdfast.redis.RedLockBackend;
}
