package dev.holdfast.redis;

import dev.holdfast.LockConfigException;
import dev.holdfast.LockException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.spi.StoreConfig;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.resolver.DefaultAddressResolverGroup;
import io.netty.resolver.dns.DnsNameResolverBuilder;
import java.security.cert.CertificateException;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import javax.net.ssl.SSLHandshakeException;
import org.jspecify.annotations.Nullable;
import org.redisson.client.FailedConnectionDetector;
import org.redisson.client.RedisClient;
import org.redisson.client.RedisClientConfig;
import org.redisson.client.RedisConnection;
import org.redisson.client.RedisPubSubConnection;
import org.redisson.client.RedisRedirectException;
import org.redisson.client.RedisTryAgainException;
import org.redisson.config.Protocol;
import org.redisson.misc.RedisURI;

/**
 * Opens connections with one set of credentials, and words their failures.
 *
 * <p>It uses Redisson's connections without its executor, which would send a script again after a timeout, hop between
 * threads, and hide which server answered.
 */
final class Dialer {
    private static final Pattern BAD_LOGIN = Pattern.compile("WRONGPASS|NOAUTH|invalid password|ERR AUTH");
    private static final Pattern NO_PERMISSION = Pattern.compile("NOPERM|ACL failure|user executing the script");
    private static final Pattern UNSUPPORTED = Pattern.compile(
            "[Uu]nknown (Redis )?(sub)?command|DB index|SELECT is not allowed|cluster support disabled");

    final Loop loop;
    final StoreConfig config;
    final boolean tls;
    final Hosts hosts;
    private final RedisClientConfig settings;

    /** The name to verify for a server that is known only by its IP address; null for that address. */
    private final @Nullable String endpoint;

    /** Takes over {@code settings}, which has the credentials, the database and the certificates. */
    Dialer(Loop loop, StoreConfig config, RedisClientConfig settings, boolean tls) {
        this.loop = loop;
        this.config = config;
        this.tls = tls;
        this.hosts = new Hosts(loop, config.timeout(), DnsNameResolverBuilder::new);
        this.endpoint = settings.getSslHostname();
        int timeout = (int) Math.min(Integer.MAX_VALUE, config.timeout().toMillis());
        this.settings = settings.setGroup(loop.group)
                .setExecutor(loop.group)
                .setTimer(loop)
                .setSocketChannelClass(NioSocketChannel.class)
                .setResolverGroup(DefaultAddressResolverGroup.INSTANCE)
                .setFailedNodeDetector(new FailedConnectionDetector())
                .setConnectedListener(address -> {})
                .setDisconnectedListener(address -> {})
                .setProtocol(Protocol.RESP2)
                .setKeepPubSubOrder(false)
                .setTcpNoDelay(true)
                .setConnectTimeout(timeout)
                .setCommandTimeout(timeout);
    }

    CompletableFuture<RedisConnection> connect(Address address) {
        return client(address, 0).thenCompose(RedisClient::connectAsync);
    }

    /** A subscriber sends nothing by itself, so it pings to find out that its connection has died. */
    CompletableFuture<RedisPubSubConnection> connectSubscriber(Address address) {
        return client(address, (int) config.lease().toMillis()).thenCompose(RedisClient::connectPubSubAsync);
    }

    private CompletableFuture<RedisClient> client(Address address, int pingMillis) {
        return hosts.find(address)
                .thenApplyAsync(
                        resolved -> RedisClient.create(settings.setAddress(resolved, uri(address))
                                .setSslHostname(Hosts.isNumeric(address.host()) ? endpoint : null)
                                .setPingConnectionInterval(pingMillis)),
                        loop.group);
    }

    int database() {
        return settings.getDatabase();
    }

    RedisURI uri(Address address) {
        return new RedisURI(tls ? "rediss" : "redis", address.host(), address.port());
    }

    /** Redisson's exceptions quote their command, so only those that say a slot has moved are kept as the cause. */
    LockException explain(Address address, Throwable failure) {
        Throwable error = Futures.unwrap(failure);
        if (error instanceof LockException known) {
            return known;
        }
        if (error instanceof RedisRedirectException || error instanceof RedisTryAgainException) {
            return new LockUnavailableException("A slot is moving from Redis at " + address, error);
        }
        Throwable root = error;
        boolean certificate = false;
        while (root.getCause() != null) {
            root = root.getCause();
            certificate |= root instanceof CertificateException;
        }
        String text = root.getMessage() == null ? root.getClass().getSimpleName() : root.getMessage();
        if (certificate || (root instanceof SSLHandshakeException && text.contains("certificate"))) {
            return new LockConfigException("TLS with Redis at " + address + " failed: " + text + ". Check tls-ca, that"
                    + " the server's certificate names this host, and tls-cert if it asks for the client's.");
        }
        return explain(address, text.replaceFirst("(?s)[.,]? (channel: |[Cc]ommand: |script: \\p{XDigit}{40}).*", ""));
    }

    LockException explain(Address address, String reply) {
        String said = "Redis at " + address + " refused: " + config.redact(reply) + ". ";
        if (BAD_LOGIN.matcher(reply).find()) {
            return new LockConfigException(said + "Check the username and password.");
        }
        if (NO_PERMISSION.matcher(reply).find()) {
            return new LockConfigException(said + "Give the user the ACL in docs/backends/redis.md.");
        }
        if (reply.contains("a restart would go unnoticed")) {
            return new LockConfigException(
                    said + "Use a host whose scripts can read INFO replication, or another backend.");
        }
        if (UNSUPPORTED.matcher(reply).find()) {
            return new LockConfigException(
                    said + "Check the URL's scheme, port and database, and that this is Redis 6.2 or later.");
        }
        if (reply.contains("WRONGTYPE")) {
            return new LockConfigException(said + "The lock's key holds other data: use another name.");
        }
        return new LockUnavailableException("Redis at " + address + " is unavailable: " + config.redact(reply));
    }
}
