package dev.holdfast.spi;

import java.io.File;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a backend needs to open a store, parsed and checked by the engine. Its {@code toString} is the store's address
 * with no secret in it, for messages. A method that meets a bad value throws {@link dev.holdfast.LockConfigException}.
 */
public interface StoreConfig {
    /** The application's own connection, or null if there is a URL. */
    @Nullable
    Object connection();

    /** The whole URL, secrets and all, for a driver that parses it itself; empty with a {@link #connection}. */
    String url();

    /** The URL's scheme in lower case, without the colon; empty with a {@link #connection}. */
    String scheme();

    /** The URL's servers, at least one, each as {@code host:port}; an IPv6 host keeps its brackets. */
    List<String> endpoints(int defaultPort);

    /** The URL's path, decoded, without the first slash: {@code var/x} for {@code dir:///var/x}. It may be empty. */
    String path();

    /** The user, from the URL (decoded once) or the {@code username} option. */
    @Nullable
    String username();

    /** The password, from the URL (decoded once) or the {@code password} option. */
    @Nullable
    String password();

    /** One of the backend's {@link dev.holdfast.BackendInfo#options}, from the URL's query or a key. */
    @Nullable
    String option(String key);

    /** An option written as {@code 10s}, {@code 500ms}, {@code PT10S} or {@code 0}. */
    Duration durationOption(String key, Duration fallback);

    /** An option written as {@code true} or {@code false}. */
    boolean booleanOption(String key, boolean fallback);

    /** An option that names a readable file; null if it is not set. No error shows it: it may be a pasted key. */
    @Nullable
    File fileOption(String key);

    /**
     * Whether {@code layout=native} is set: users' names are then stored as the store's usual lock library stores them.
     * A backend that can do that lists {@code layout} among its options.
     */
    boolean nativeLayout();

    /** What keeps applications apart: 1 to 64 letters, digits, {@code -} and {@code _}. Case matters. */
    String namespace();

    /** The lease to ask for, from 500 ms to one hour. */
    Duration lease();

    /** How long one request may take. */
    Duration timeout();

    /** Sixteen lower-case letters and digits, unique to this opening of the store. */
    String clientId();

    /** The monotonic clock that {@link Outcome}'s times are read from. Compare readings by subtracting them. */
    long nanoTime();

    /** Replaces this configuration's secrets in a text, such as a driver's message. */
    String redact(String text);
}
