package dev.holdfast.redis;

import dev.holdfast.LockConfigException;
import dev.holdfast.spi.StoreConfig;
import java.util.List;
import java.util.function.UnaryOperator;
import org.redisson.Redisson;
import org.redisson.RedissonObject;
import org.redisson.api.NodeType;
import org.redisson.client.RedisClient;
import org.redisson.client.RedisClientConfig;
import org.redisson.config.Config;
import org.redisson.config.NatMapper;
import org.redisson.config.SentinelServersConfig;
import org.redisson.connection.ConnectionManager;
import org.redisson.misc.RedisURI;

/**
 * Reads the servers, credentials and certificates of an application's {@code RedissonClient}. The store opens its own
 * connections with them, so that the application's traffic cannot starve a renewal, and never touches the client again.
 */
final class Borrowed {
    private Borrowed() {}

    static Target target(Loop loop, StoreConfig config, Object connection) {
        if (!(connection instanceof Redisson client)) {
            throw new LockConfigException("Holdfast needs the RedissonClient that Redisson.create returned, not a "
                    + connection.getClass().getName() + ". Pass that, or a URL.");
        }
        if (client.isShuttingDown()) {
            throw new LockConfigException("The RedissonClient that Holdfast was given has been shut down.");
        }
        if (config.nativeLayout()
                && !((RedissonObject) client.getLock("x")).getRawName().equals("x")) {
            throw new LockConfigException("The RedissonClient has a NameMapper, so its locks' keys are not their names."
                    + " For layout=native, give Holdfast a URL, and lock the mapped names.");
        }
        Config settings = client.getConfig();
        ConnectionManager manager = client.getCommandExecutor().getConnectionManager();
        if (settings.isSentinelConfig()) {
            SentinelServersConfig sentinel = settings.useSentinelServers();
            return target(
                    "sentinel",
                    loop,
                    config,
                    manager,
                    sentinel.getSentinelAddresses(),
                    sentinel.getMasterName(),
                    sentinel.getNatMapper());
        }
        if (settings.isClusterConfig()) {
            var cluster = settings.useClusterServers();
            return target("cluster", loop, config, manager, cluster.getNodeAddresses(), "", cluster.getNatMapper());
        }
        if (settings.isSingleConfig()) {
            List<String> address = List.of(settings.useSingleServer().getAddress());
            return target("single", loop, config, manager, address, "", NatMapper.direct());
        }
        throw new LockConfigException("The RedissonClient is in replicated or master-slave mode, where nobody can"
                + " confirm which server is the primary. Give Holdfast the primary's endpoint as a redis:// URL.");
    }

    private static Target target(
            String kind,
            Loop loop,
            StoreConfig config,
            ConnectionManager manager,
            List<String> addresses,
            String primaryName,
            NatMapper mapper) {
        List<RedisURI> uris = addresses.stream().map(RedisURI::new).toList();
        RedisURI first = uris.get(0);
        if (first.isUDS()) {
            throw new LockConfigException("The RedissonClient uses a Unix socket. Give Holdfast a redis:// URL.");
        }
        // To Redisson, a Cluster's only listed name is a hosted endpoint, whose certificate all of its nodes show.
        String endpoint = kind.equals("cluster") && uris.size() == 1 && !first.isIP() ? first.getHost() : null;
        Dialer data = dialer(loop, config, manager.createClient(NodeType.MASTER, first, endpoint), first);
        Dialer sentinel = kind.equals("sentinel")
                ? dialer(loop, config, manager.createClient(NodeType.SENTINEL, first, null), first)
                : data;
        UnaryOperator<Address> mapping = announced -> address(mapper.map(data.uri(announced)));
        return new Target(kind, uris.stream().map(Borrowed::address).toList(), data, sentinel, primaryName, mapping);
    }

    /** {@code model} is never connected: it is how Redisson turns its many settings into those of one connection. */
    private static Dialer dialer(Loop loop, StoreConfig config, RedisClient model, RedisURI uri) {
        RedisClientConfig settings = model.getConfig();
        if (uri.getPassword() != null) {
            settings.setUsername(uri.getUsername()).setPassword(uri.getPassword());
        }
        return new Dialer(loop, config, settings, uri.isSsl());
    }

    private static Address address(RedisURI uri) {
        return new Address(uri.getHost(), uri.getPort());
    }
}
