package dev.holdfast.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.Capability;
import dev.holdfast.LockConfigException;
import dev.holdfast.spi.Backend;
import dev.holdfast.spi.Name;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns collected keys into checked use cases. */
final class UseCases {
    private static final int MAX_PATTERN_BYTES = 4_000;
    private static final Set<String> LAYOUT_KEYS = Set.of("layout", "schema", "table-prefix");
    private static final Scope ALL = new Scope(List.of("*"), List.of());

    private final Backends backends;
    private final Map<String, Map<String, String>> values;
    private final Map<String, Object> connections;
    private final Map<String, String> top;

    UseCases(Backends backends, Map<String, Map<String, String>> values, Map<String, Object> connections) {
        this.backends = backends;
        this.values = values;
        this.connections = connections;
        this.top = values.getOrDefault(UseCase.DEFAULT, Map.of());
    }

    List<UseCase> resolve() {
        List<UseCase> useCases = new ArrayList<>();
        List<String> taken = new ArrayList<>();
        // First, so that a bad value which the others inherit is reported under the key that has it.
        UseCase rest = hasStore(UseCase.DEFAULT, top) ? useCase(UseCase.DEFAULT, ALL, top) : null;
        values.forEach((name, own) -> {
            if (name.equals(UseCase.DEFAULT)) {
                return;
            }
            Scope scope = new Scope(patterns(Keys.prefixOf(name) + "names", own.get("names")), List.of());
            taken.addAll(scope.names());
            if (String.join(",", taken).getBytes(UTF_8).length > MAX_PATTERN_BYTES) {
                throw new LockConfigException("The use cases' names can come to at most " + MAX_PATTERN_BYTES
                        + " bytes. Use prefixes, such as payment:*.");
            }
            for (UseCase other : useCases) {
                if (other.scope().overlaps(scope)) {
                    throw new LockConfigException(other.key("names") + " (" + other.scope() + ") overlaps "
                            + Keys.prefixOf(name) + "names (" + scope + "). Give each name to one use case.");
                }
            }
            useCases.add(useCase(name, scope, own));
        });
        if (rest != null) {
            useCases.add(0, rest.except(taken));
        } else if (top.containsKey("migrate-to") || useCases.isEmpty()) {
            throw noStore(Keys.prefixOf(UseCase.DEFAULT));
        }
        return useCases;
    }

    private boolean hasStore(String name, Map<String, String> own) {
        return own.containsKey("url") || connections.containsKey(name);
    }

    private UseCase useCase(String name, Scope scope, Map<String, String> own) {
        String prefix = Keys.prefixOf(name);
        // A use case with no store of its own shares the top-level one, and so its options and its move.
        boolean ownStore = hasStore(name, own);
        Map<String, String> keys = new HashMap<>(ownStore ? Map.of() : top);
        keys.putAll(own);
        Object connection = connections.get(ownStore ? name : UseCase.DEFAULT);
        String url = keys.get("url");
        StoreSettings store;
        if (connection != null) {
            store = settings(backends.forConnection(connection), null, connection, prefix, keys);
        } else if (url != null) {
            store = settings(prefix, "url", url, keys);
        } else {
            throw noStore(prefix);
        }
        StoreSettings target = target(prefix, keys, store);
        String requires = store.option("requires");
        if (requires != null) {
            backends.require(prefix + "requires", requires, store);
            if (target != null) {
                backends.require(prefix + "requires", requires, target);
            }
        }
        return new UseCase(name, scope, store, target);
    }

    private static LockConfigException noStore(String prefix) {
        return new LockConfigException("No lock store is configured. Set " + prefix + "url in holdfast.properties,"
                + " as a system property, or in the environment (HOLDFAST_URL). For a unit test, use mem:.");
    }

    /** The target reads as it will when it has become the {@code url}, but is never sent the source's credentials. */
    private @Nullable StoreSettings target(String prefix, Map<String, String> keys, StoreSettings source) {
        String url = keys.get("migrate-to");
        if (url == null) {
            return null;
        }
        Map<String, String> shared = new HashMap<>(keys);
        // A grace goes with the lease that it must cover, and a jdbc: URL has no place for one or its tables.
        shared.keySet()
                .removeIf(
                        key -> !(Keys.INHERITED.contains(key) || LAYOUT_KEYS.contains(key) || key.endsWith("-grace")));
        StoreSettings target = settings(prefix, "migrate-to", url, shared);
        for (Capability capability : source.info().capabilities()) {
            if (!target.info().capabilities().contains(capability)) {
                throw new LockConfigException(prefix + "migrate-to is " + target + ", which lacks the capability "
                        + capability + " that " + source + " has. Choose a target that has it.");
            }
        }
        return target;
    }

    private StoreSettings settings(String prefix, String key, String text, Map<String, String> keys) {
        StoreUrl url = new StoreUrl(prefix + key, text);
        Backend backend = backends.forScheme(prefix + key, url.scheme);
        Set<String> known = Keys.union(Keys.COMMON, backend.info().options());
        for (String option : url.query.keySet()) {
            if (!known.contains(option)) {
                throw new LockConfigException(prefix + key + " has the option " + option + ", which "
                        + backend.info().name() + " does not know. Did you mean " + Spelling.nearest(option, known)
                        + "?");
            }
        }
        return settings(backend, url, null, prefix, keys);
    }

    private StoreSettings settings(
            Backend backend,
            @Nullable StoreUrl url,
            @Nullable Object connection,
            String prefix,
            Map<String, String> keys) {
        Map<String, String> options = new HashMap<>(top);
        options.keySet().retainAll(Keys.INHERITED);
        if (url != null) {
            options.putAll(url.query);
        }
        options.putAll(keys);
        StoreSettings settings = new StoreSettings(backend, url, connection, prefix, options);
        if (settings.nativeLayout() && !backend.info().options().contains("layout")) {
            throw new LockConfigException(prefix + "layout is native, but " + settings
                    + " has no native layout. Remove the key, or put ?layout=native in the URL that needs it.");
        }
        return settings;
    }

    private static List<String> patterns(String key, @Nullable String list) {
        List<String> patterns = Stream.of(Objects.requireNonNullElse(list, "").split(",", -1))
                .map(String::strip)
                .filter(pattern -> !pattern.isEmpty())
                .toList();
        if (patterns.isEmpty()) {
            throw new LockConfigException(key + " is missing. List the use case's names, such as payment:*,refund:*.");
        }
        for (String pattern : patterns) {
            int star = pattern.indexOf('*');
            if (star >= 0 && star < pattern.length() - 1) {
                throw new LockConfigException(
                        key + " has " + Name.quote(pattern) + ", but a * can only end a pattern.");
            }
        }
        return patterns;
    }
}
