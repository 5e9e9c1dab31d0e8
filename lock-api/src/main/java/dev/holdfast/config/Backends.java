package dev.holdfast.config;

import dev.holdfast.BackendInfo;
import dev.holdfast.Consistency;
import dev.holdfast.LockConfigException;
import dev.holdfast.spi.Backend;
import dev.holdfast.spi.Name;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The backends that are present, and how a URL or a connection picks one. */
public final class Backends {
    private static final Map<String, String> MODULE_BY_SCHEME = Map.of(
            "redis", "lock-redis",
            "rediss", "lock-redis",
            "redis-sentinel", "lock-redis",
            "redis-cluster", "lock-redis",
            "redlock", "lock-redis",
            "zookeeper", "lock-zookeeper",
            "etcd", "lock-etcd",
            "jdbc", "lock-jdbc");

    private final List<Backend> all;

    /** Exactly these backends. */
    public Backends(List<Backend> all) {
        this.all = all;
    }

    /** Those that {@link ServiceLoader} finds, through the thread's class loader and through this library's. */
    public static Backends load() {
        Map<String, Backend> found = new LinkedHashMap<>();
        try {
            Stream.of(
                            ServiceLoader.load(Backend.class),
                            ServiceLoader.load(Backend.class, Backend.class.getClassLoader()))
                    .flatMap(ServiceLoader::stream)
                    .forEach(provider -> found.computeIfAbsent(provider.type().getName(), type -> provider.get()));
        } catch (ServiceConfigurationError e) {
            throw new LockConfigException("A backend cannot be loaded: " + e.getMessage(), e);
        }
        return new Backends(List.copyOf(found.values()));
    }

    /** What each serves, weakest first. */
    public List<BackendInfo> infos() {
        return all.stream()
                .map(Backend::info)
                .sorted(Comparator.comparing(BackendInfo::consistency).thenComparing(BackendInfo::name))
                .toList();
    }

    Set<String> options() {
        return all.stream().flatMap(b -> b.info().options().stream()).collect(Collectors.toSet());
    }

    Backend forScheme(String key, String scheme) {
        for (Backend backend : all) {
            if (backend.info().schemes().contains(scheme)) {
                return backend;
            }
        }
        String module = MODULE_BY_SCHEME.get(scheme);
        if (module != null) {
            throw new LockConfigException(key + " is a " + scheme
                    + ": URL, but its backend is not on the class path. Add the dependency dev.holdfast:" + module
                    + ".");
        }
        Set<String> known = new TreeSet<>(MODULE_BY_SCHEME.keySet());
        infos().forEach(info -> known.addAll(info.schemes()));
        throw new LockConfigException(key + " has the unknown scheme " + scheme + ":. Did you mean "
                + Spelling.nearest(scheme, known) + ":? The schemes are " + String.join(", ", known) + ".");
    }

    Backend forConnection(Object connection) {
        return all.stream()
                .filter(backend -> backend.accepts(connection))
                .findFirst()
                .orElseThrow(() -> new LockConfigException("No backend on the class path works over a "
                        + connection.getClass().getName() + ". Give a RedissonClient, a CuratorFramework, a jetcd"
                        + " Client or a DataSource, and add lock-redis, lock-zookeeper, lock-etcd or lock-jdbc."));
    }

    /** Refuses a store that is weaker than its use case requires. */
    void require(String key, String level, StoreSettings store) {
        Consistency needed = Stream.of(Consistency.values())
                .filter(candidate -> candidate.toString().equalsIgnoreCase(level))
                .findFirst()
                .orElseThrow(() -> new LockConfigException(
                        key + " is " + Name.quote(level) + ". Choose one of " + List.of(Consistency.values()) + "."));
        if (store.info().consistency().compareTo(needed) < 0) {
            List<String> present = infos().stream()
                    .filter(info -> info.consistency().compareTo(needed) >= 0)
                    .map(BackendInfo::name)
                    .toList();
            String toAdd = (needed == Consistency.CONSENSUS ? "" : "lock-jdbc, ") + "lock-zookeeper or lock-etcd";
            throw new LockConfigException(key + " is " + needed + ", but " + store + " is only "
                    + store.info().consistency() + ". "
                    + (present.isEmpty()
                            ? "No backend on the class path would do: add " + toAdd + "."
                            : "These backends would do: " + String.join(", ", present) + "."));
        }
    }
}
