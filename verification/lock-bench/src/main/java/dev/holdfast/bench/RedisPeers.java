package dev.holdfast.bench;

import java.net.URI;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.redisson.Redisson;
import org.redisson.RedissonRedLock;
import org.redisson.api.RBucket;
import org.redisson.api.RFencedLock;
import org.redisson.api.RLock;
import org.redisson.api.RSemaphore;
import org.redisson.api.RedissonClient;
import org.redisson.client.codec.StringCodec;
import org.redisson.config.Config;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.integration.redis.util.RedisLockRegistry;

/** Redisson's locks with its default settings, and Spring Integration's on Lettuce. */
final class RedisPeers {
    private RedisPeers() {}

    static List<Contender> single(String address) {
        URI server = URI.create("redis://" + address);
        return List.of(
                Contender.peer("Redisson", () -> redisson(connect(address))),
                Contender.peer("Redisson RFencedLock", () -> fenced(connect(address))),
                Contender.peer(
                        "Spring RedisLockRegistry",
                        () -> spring(new LettuceConnectionFactory(server.getHost(), server.getPort()))),
                Contender.floor(() -> floor(connect(address))));
    }

    static List<Contender> sentinel(List<String> sentinels, String primaryName) {
        return replicated(
                config -> config.useSentinelServers().setMasterName(primaryName).addSentinelAddress(urls(sentinels)),
                () -> new LettuceConnectionFactory(new RedisSentinelConfiguration(primaryName, Set.copyOf(sentinels))));
    }

    static List<Contender> cluster(List<String> addresses) {
        return replicated(
                config -> config.useClusterServers().addNodeAddress(urls(addresses)),
                () -> new LettuceConnectionFactory(new RedisClusterConfiguration(addresses)));
    }

    @SuppressWarnings("deprecation") // It is the only RedLock that Redisson has.
    static List<Contender> redLock(List<String> addresses) {
        return List.of(Contender.peer("Redisson RedLock", () -> {
            List<RedissonClient> servers =
                    addresses.stream().map(RedisPeers::connect).toList();
            Locker locker = Locker.locking(name -> new RedissonRedLock(
                    servers.stream().map(server -> server.getLock(name)).toArray(RLock[]::new)));
            return new Client(Map.of(Kind.EXCLUSIVE, locker), () -> servers.forEach(RedissonClient::shutdown));
        }));
    }

    private static List<Contender> replicated(Consumer<Config> servers, Supplier<LettuceConnectionFactory> lettuce) {
        return List.of(
                Contender.peer("Redisson", () -> redisson(connect(servers))),
                Contender.peer("Spring RedisLockRegistry", () -> spring(lettuce.get())),
                Contender.floor(() -> floor(connect(servers))));
    }

    private static Client redisson(RedissonClient redisson) {
        Map<Kind, Locker> lockers = new EnumMap<>(Kind.class);
        lockers.put(Kind.EXCLUSIVE, Locker.locking(redisson::getLock));
        lockers.put(Kind.JDK, Locker.locking(redisson::getLock));
        lockers.put(Kind.TRY, Locker.trying(redisson::getLock));
        lockers.put(Kind.FAIR, Locker.locking(redisson::getFairLock));
        lockers.put(
                Kind.READ,
                Locker.locking(name -> redisson.getReadWriteLock(name).readLock()));
        lockers.put(
                Kind.WRITE,
                Locker.locking(name -> redisson.getReadWriteLock(name).writeLock()));
        lockers.put(Kind.SEMAPHORE, semaphore(redisson));
        lockers.put(Kind.MULTI, names -> {
            RLock all =
                    redisson.getMultiLock(names.stream().map(redisson::getLock).toArray(RLock[]::new));
            all.lock();
            return all::unlock;
        });
        lockers.put(
                Kind.ASYNC,
                Locker.pipelining(
                        name -> {
                            RLock lock = redisson.getLock(name);
                            return lock.lockAsync().toCompletableFuture().thenApply(granted -> lock);
                        },
                        lock -> lock.unlockAsync().toCompletableFuture()));
        return new Client(lockers, redisson::shutdown);
    }

    private static Locker semaphore(RedissonClient redisson) {
        Map<String, RSemaphore> semaphores = new ConcurrentHashMap<>();
        return names -> {
            RSemaphore semaphore = semaphores.computeIfAbsent(names.get(0), name -> {
                RSemaphore created = redisson.getSemaphore(name);
                created.trySetPermits(Kind.PERMITS);
                return created;
            });
            semaphore.acquire();
            return semaphore::release;
        };
    }

    private static Client fenced(RedissonClient redisson) {
        Locker locker = names -> {
            RFencedLock lock = redisson.getFencedLock(names.get(0));
            lock.lockAndGetToken();
            return lock::unlock;
        };
        return new Client(Map.of(Kind.EXCLUSIVE, locker), redisson::shutdown);
    }

    private static Client spring(LettuceConnectionFactory connections) {
        connections.afterPropertiesSet();
        RedisLockRegistry registry = new RedisLockRegistry(connections, "spring", Contender.PEER_LEASE);
        registry.setRedisLockType(RedisLockRegistry.RedisLockType.PUB_SUB_LOCK);
        return Client.ofJdkLocks(registry::obtain, () -> {
            registry.destroy();
            connections.destroy();
        });
    }

    private static Client floor(RedissonClient redisson) {
        Locker writes = names -> {
            RBucket<String> key = redisson.getBucket(names.get(0), StringCodec.INSTANCE);
            key.set("owner", Contender.PEER_LEASE);
            return key::delete;
        };
        return new Client(Map.of(Kind.EXCLUSIVE, writes), redisson::shutdown);
    }

    private static RedissonClient connect(String address) {
        return connect(config -> config.useSingleServer().setAddress("redis://" + address));
    }

    private static RedissonClient connect(Consumer<Config> servers) {
        Config config = new Config();
        servers.accept(config);
        return Redisson.create(config);
    }

    private static String[] urls(List<String> addresses) {
        return addresses.stream().map(address -> "redis://" + address).toArray(String[]::new);
    }
}
