package dev.holdfast.config;

import static java.util.Objects.requireNonNull;

import dev.holdfast.BackendInfo;
import dev.holdfast.LockConfigException;
import dev.holdfast.LockException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.spi.Backend;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.StoreConfig;
import java.io.File;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** One store's checked settings. */
public final class StoreSettings {
    private final Backend backend;
    private final BackendInfo info;
    private final @Nullable StoreUrl url;
    private final @Nullable Object connection;
    private final String prefix;
    private final Map<String, String> options;
    private final List<String> secrets = new ArrayList<>();
    private final String namespace;
    private final Duration lease;
    private final Duration timeout;
    private final Duration closeWait;
    private final int maxLocks;
    private final boolean nativeLayout;

    StoreSettings(
            Backend backend,
            @Nullable StoreUrl url,
            @Nullable Object connection,
            String prefix,
            Map<String, String> options) {
        this.backend = backend;
        this.info = backend.info();
        this.url = url;
        this.connection = connection;
        this.prefix = prefix;
        this.options = options;
        if (url != null) {
            secrets.addAll(url.secrets);
        }
        options.forEach((key, value) -> secrets.add(Keys.isSecret(key) ? value : ""));
        secrets.removeIf(String::isEmpty);
        secrets.sort(Comparator.comparingInt(String::length).reversed());
        namespace = matching("namespace", "default", "[A-Za-z0-9_-]{1,64}", "1 to 64 letters, digits, - and _");
        lease = between("lease", Duration.ofSeconds(10), Duration.ofMillis(500));
        timeout = between("timeout", Duration.ofSeconds(3), Duration.ofMillis(50));
        closeWait = between("close-wait", Duration.ofSeconds(2), Duration.ZERO);
        maxLocks = Integer.parseInt(matching("max-locks", "1000000", "[1-9]\\d{0,8}", "a whole number above 0"));
        nativeLayout = matching("layout", "default", "default|native", "default or native")
                .equals("native");
    }

    public BackendInfo info() {
        return info;
    }

    public String namespace() {
        return namespace;
    }

    public Duration lease() {
        return lease;
    }

    public Duration timeout() {
        return timeout;
    }

    public Duration closeWait() {
        return closeWait;
    }

    public int maxLocks() {
        return maxLocks;
    }

    public boolean nativeLayout() {
        return nativeLayout;
    }

    /** The address and the namespace: where these locks are. */
    public String place() {
        return this + (namespace.equals("default") ? "" : "?namespace=" + namespace);
    }

    /** Whether a {@link #place} is surely this one. A borrowed connection has no address to go by. */
    public boolean isAt(String place) {
        return url != null && place().equals(place);
    }

    /** Opens the store as one new client. */
    public LockStore open(String clientId, LongSupplier clock, LockStore.Listener listener) {
        try {
            return backend.open(new View(clientId, clock), listener);
        } catch (LockException e) {
            throw e;
        } catch (RuntimeException e) {
            throw new LockUnavailableException("Cannot connect to " + this + ": " + redact(e.toString()));
        }
    }

    /** Replaces the secrets in a text. */
    public String redact(String text) {
        String redacted = text;
        for (String secret : secrets) {
            redacted = redacted.replace(secret, "***");
        }
        return redacted;
    }

    @Nullable
    String option(String key) {
        return options.get(key);
    }

    private String matching(String key, String fallback, String pattern, String expected) {
        String value = options.getOrDefault(key, fallback);
        if (!value.matches(pattern)) {
            throw new LockConfigException(
                    prefix + key + " is " + Name.quote(value) + ", but must be " + expected + ".");
        }
        return value;
    }

    private Duration duration(String key, Duration fallback) {
        String value = options.get(key);
        return value == null ? fallback : Durations.parse(prefix + key, value);
    }

    private Duration between(String key, Duration fallback, Duration least) {
        Duration value = duration(key, fallback);
        if (value.compareTo(least) < 0 || value.compareTo(Duration.ofHours(1)) > 0) {
            throw new LockConfigException(prefix + key + " is " + options.get(key) + ", but must be from "
                    + Durations.show(least) + " to 1h.");
        }
        return value;
    }

    /** The store's address, with no secret in it. */
    @Override
    public String toString() {
        return url == null ? "the application's " + info.name() + " connection" : url.address;
    }

    /** What the backend sees. */
    private final class View implements StoreConfig {
        private final String clientId;
        private final LongSupplier clock;

        View(String clientId, LongSupplier clock) {
            this.clientId = clientId;
            this.clock = clock;
        }

        @Override
        public @Nullable Object connection() {
            return connection;
        }

        @Override
        public String url() {
            return url == null ? "" : url.text;
        }

        @Override
        public String scheme() {
            return url == null ? "" : url.scheme;
        }

        @Override
        public List<String> endpoints(int defaultPort) {
            return requireNonNull(url, "A borrowed connection has no URL").endpoints(defaultPort);
        }

        @Override
        public String path() {
            return url == null ? "" : url.path;
        }

        @Override
        public @Nullable String username() {
            return url != null && url.username != null ? url.username : option("username");
        }

        @Override
        public @Nullable String password() {
            return url != null && url.password != null ? url.password : option("password");
        }

        @Override
        public @Nullable String option(String key) {
            return options.get(key);
        }

        @Override
        public Duration durationOption(String key, Duration fallback) {
            return duration(key, fallback);
        }

        @Override
        public boolean booleanOption(String key, boolean fallback) {
            return Boolean.parseBoolean(matching(key, String.valueOf(fallback), "(?i)true|false", "true or false"));
        }

        @Override
        public @Nullable File fileOption(String key) {
            String path = options.get(key);
            File file = path == null ? null : new File(path);
            if (file != null && !(file.isFile() && file.canRead())) {
                throw new LockConfigException("Cannot read " + key + " of " + this + ": it names no readable file."
                        + " Give the file's path, not its content.");
            }
            if (file != null && file.length() > Limits.OPTION_FILE_BYTES) {
                throw new LockConfigException("Cannot read " + key + " of " + this + ": its file can have at most "
                        + Limits.OPTION_FILE_BYTES + " bytes. Is it the right file?");
            }
            return file;
        }

        @Override
        public boolean nativeLayout() {
            return nativeLayout;
        }

        @Override
        public String namespace() {
            return namespace;
        }

        @Override
        public Duration lease() {
            return lease;
        }

        @Override
        public Duration timeout() {
            return timeout;
        }

        @Override
        public String clientId() {
            return clientId;
        }

        @Override
        public long nanoTime() {
            return clock.getAsLong();
        }

        @Override
        public String redact(String text) {
            return StoreSettings.this.redact(text);
        }

        @Override
        public String toString() {
            return StoreSettings.this.toString();
        }
    }
}
