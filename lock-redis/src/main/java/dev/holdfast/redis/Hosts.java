package dev.holdfast.redis;

import io.netty.channel.socket.nio.NioDatagramChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.resolver.dns.DnsNameResolver;
import io.netty.resolver.dns.DnsNameResolverBuilder;
import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Looks up host names. A hosted primary fails over by changing its address, and the JVM's own resolver would repeat the
 * old one for longer than the new primary's grace.
 */
final class Hosts {
    private final Loop loop;
    private final Duration timeout;
    private final Supplier<DnsNameResolverBuilder> nameServers;

    /** It is made for the first name, and closes with the loop. */
    private @Nullable DnsNameResolver resolver;

    Hosts(Loop loop, Duration timeout, Supplier<DnsNameResolverBuilder> nameServers) {
        this.loop = loop;
        this.timeout = timeout;
        this.nameServers = nameServers;
    }

    static boolean isNumeric(String host) {
        return NetUtil.isValidIpV4Address(host) || NetUtil.isValidIpV6Address(host);
    }

    /** Call it before any request: the resolver's classes take long to load, which must not count against a timeout. */
    void expect(List<Address> addresses) {
        if (!addresses.stream().map(Address::host).allMatch(Hosts::isNumeric)) {
            resolver();
        }
    }

    CompletableFuture<InetSocketAddress> find(Address address) {
        return isNumeric(address.host())
                ? CompletableFuture.completedFuture(new InetSocketAddress(address.host(), address.port()))
                : loop.call(() -> lookUp(address.host())).thenApply(ip -> new InetSocketAddress(ip, address.port()));
    }

    private CompletableFuture<InetAddress> lookUp(String host) {
        CompletableFuture<InetAddress> found = new CompletableFuture<>();
        var _ = resolver().resolve(host).addListener(query -> {
            if (query.isSuccess()) {
                found.complete((InetAddress) query.getNow());
            } else {
                found.completeExceptionally(new UnknownHostException(
                        "unknown host (" + query.cause().getMessage() + ")"));
            }
        });
        return found;
    }

    private DnsNameResolver resolver() {
        if (resolver == null) {
            resolver = nameServers
                    .get()
                    .eventLoop(loop.group.next())
                    .datagramChannelType(NioDatagramChannel.class)
                    .socketChannelType(NioSocketChannel.class)
                    .queryTimeoutMillis(timeout.toMillis() / 3 + 1) // Leaves time to ask the next name server.
                    .ttl(0, 1) // An alias can move long before its target's record expires.
                    .build();
        }
        return resolver;
    }
}
