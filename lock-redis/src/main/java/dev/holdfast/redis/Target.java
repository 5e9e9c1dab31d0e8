package dev.holdfast.redis;

import dev.holdfast.LockConfigException;
import dev.holdfast.spi.StoreConfig;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.redisson.client.RedisClientConfig;

/**
 * The servers that a URL or an application's client points at.
 *
 * @param kind {@code single}, {@code sentinel}, {@code cluster} or {@code vote}
 * @param seeds the addresses that were listed
 * @param data connects to a server that has data
 * @param sentinel connects to a Sentinel
 * @param primaryName what the Sentinels call the primary
 * @param mapping turns an address that a server announces into one that this client can reach
 */
record Target(
        String kind,
        List<Address> seeds,
        Dialer data,
        Dialer sentinel,
        String primaryName,
        UnaryOperator<Address> mapping) {

    static Target ofUrl(Loop loop, StoreConfig config) {
        String kind = switch (config.scheme()) {
            case "redis-sentinel" -> "sentinel";
            case "redis-cluster" -> "cluster";
            case "redlock" -> "vote";
            default -> "single";
        };
        boolean sentinels = kind.equals("sentinel");
        UnaryOperator<Address> mapping = kind.equals("vote") ? UnaryOperator.identity() : mapping(config);
        List<Address> seeds = config.endpoints(sentinels ? 26_379 : 6379).stream()
                .map(Address::parse)
                .map(mapping)
                .toList();
        if (kind.equals("single") && seeds.size() > 1) {
            throw new LockConfigException(config + " lists several servers. Name one, or use redis-sentinel://,"
                    + " redis-cluster:// or redlock://.");
        }
        String[] path = sentinels ? config.path().split("/", 2) : new String[] {"", config.path()};
        if (sentinels && path[0].isEmpty()) {
            throw new LockConfigException(
                    config + " does not name the primary. Write it as redis-sentinel://host:26379/mymaster.");
        }
        String database = path.length < 2 || path[1].isEmpty() ? "0" : path[1];
        if (!database.matches("\\d{1,9}")) {
            throw new LockConfigException("The path of " + config + " must end in a database's number, such as /0.");
        }
        RedisClientConfig login = login(config, config.username(), config.password());
        Dialer data = dialer(loop, config, login.setDatabase(Integer.parseInt(database)));
        Dialer sentinel = sentinels
                ? dialer(
                        loop,
                        config,
                        login(config, config.option("sentinel-username"), config.option("sentinel-password")))
                : data;
        sentinel.hosts.expect(seeds);
        return new Target(kind, seeds, data, sentinel, path[0], mapping);
    }

    /** {@code resync} runs whenever later replies may come from another server. */
    Topology topology(Options options, Scripts scripts, Runnable resync) {
        return switch (kind) {
            case "sentinel" -> new Sentinels(this, options, scripts, resync);
            case "cluster" -> new Cluster(this, options, scripts, resync);
            default -> new Standalone(this, options, scripts, resync);
        };
    }

    private static Dialer dialer(Loop loop, StoreConfig config, RedisClientConfig settings) {
        return new Dialer(loop, config, settings, Tls.configure(config, settings));
    }

    private static RedisClientConfig login(StoreConfig config, @Nullable String user, @Nullable String password) {
        boolean named = user != null && !user.isEmpty();
        if (named && password == null) {
            throw new LockConfigException("A username for " + config
                    + " has no password. Write user:password@host, or :password@host for the default user.");
        }
        return new RedisClientConfig().setUsername(named ? user : null).setPassword(password);
    }

    private static UnaryOperator<Address> mapping(StoreConfig config) {
        String option = config.option("address-map");
        Map<Address, Address> map = new HashMap<>();
        for (String entry : option == null ? new String[0] : option.split(",", -1)) {
            String[] sides = entry.split("=", -1);
            try {
                if (sides.length != 2) {
                    throw new IllegalArgumentException("An entry needs one '='");
                }
                map.put(Address.parse(sides[0].strip()), Address.parse(sides[1].strip()));
            } catch (IllegalArgumentException e) {
                throw new LockConfigException("The address-map of " + config + " must list announced and reachable"
                        + " addresses, as in 10.0.0.1:6379=gateway:7001,10.0.0.2:6379=gateway:7002.");
            }
        }
        return address -> map.getOrDefault(address, address);
    }
}
