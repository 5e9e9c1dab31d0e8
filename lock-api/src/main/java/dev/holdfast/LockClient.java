package dev.holdfast;

import dev.holdfast.client.ClientBuilder;
import dev.holdfast.config.Durations;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * A connection to one or more lock stores. It is thread-safe: keep one for the life of the application. Two clients in
 * one JVM are as separate as two processes.
 *
 * <p>A name is any well-formed, non-empty string of up to 512 UTF-8 bytes, and different strings are different locks.
 * A bad name or count is an {@link IllegalArgumentException}, before any I/O.
 */
public interface LockClient extends AutoCloseable {
    /** Connects as {@code holdfast.properties}, the environment and system properties say. */
    static LockClient load() {
        return builder().load().build();
    }

    /** Connects to one store, such as {@code etcd://10.0.0.1:2379}, and reads no other configuration. */
    static LockClient connect(String url) {
        return builder().url(url).build();
    }

    /** A builder with nothing set. */
    static Builder builder() {
        return new ClientBuilder();
    }

    /** The kinds of store that the backends on the class path or module path serve. */
    static List<BackendInfo> backends() {
        return ClientBuilder.backends();
    }

    /**
     * Reads a duration as configuration does: {@code 10s}, {@code 500ms}, {@code PT10S} or {@code 0}.
     *
     * @param what the key or option that the text is the value of, for the message
     * @throws LockConfigException for anything else, such as a number with no unit, or more than 36,500 days
     */
    static Duration parseDuration(String what, String text) {
        return Durations.parse(what, text.strip());
    }

    /** The exclusive lock. Processes take turns; within a turn, one client's threads pass it on without I/O. */
    DistributedLock lock(String name);

    /** The same lock as {@link #lock}, granted to these callers in the order in which they reach the store. */
    DistributedLock fairLock(String name);

    /** The shared and exclusive sides of a name. */
    DistributedReadWriteLock readWriteLock(String name);

    /**
     * One of {@code permits} places, from 1 to 10,000. Each acquire takes a permit of its own, so it does not re-enter.
     * While a claim with another count is in the store, an acquire throws {@link LockConfigException}.
     */
    DistributedLock semaphore(String name, int permits);

    /** All of up to 1,000 names, exclusively, or none. A repeated name counts once. Losing one loses the hold. */
    DistributedLock lockAll(Collection<String> names);

    /** From 1 to 65,536 locks that keys are hashed to. */
    StripedLock striped(String name, int stripes);

    /** A job that one node runs, and then none for {@code atLeast} (zero to 366 days) from its start. */
    RunOnce runOnce(String name, Duration atLeast);

    /** Lets one caller at a time load the cache entry with this name. */
    SingleFlight singleFlight(String name);

    /** Stands for leadership of {@code name} as {@code candidate}, until the election or the client is closed. */
    Election elect(String name, String candidate, Election.Listener listener);

    /** Who holds and who awaits a name. Empty if nobody does. */
    Optional<LockInfo> inspect(String name);

    /** The locks in use whose names start with {@code prefix}, sorted by name. */
    List<LockInfo> list(String prefix);

    /** As {@link #list}, a page at a time and in no order. An exception from {@code action} ends the scan. */
    void scan(String prefix, Consumer<? super LockInfo> action);

    /**
     * Frees the grant that has this token, and no other; holds that one client took in one turn share a grant. The holder turns invalid first, which takes one of its
     * heartbeats, or one lease if it does not answer.
     *
     * @return false if no grant of the name has that token
     */
    boolean forceRelease(String name, long token);

    /** The state of each use case. It does no I/O. */
    List<StoreStatus> status();

    /** Checks each use case's store: its round trip, lease, version and settings. The keys are use cases. */
    Map<String, List<Finding>> diagnose();

    /**
     * Tells {@code listener} of later events, in order, on a callback thread, within about a tenth of a second. One
     * that throws or is slow never delays locking; past a backlog of 65,536 events it misses some.
     */
    void addListener(Consumer<? super LockEvent> listener);

    /**
     * Fails the waiters, and gives open holds the {@code close-wait} to finish. The rest are marked lost, and are freed
     * when they are closed or after one lease. A connection that the application supplied stays open.
     */
    @Override
    void close();

    /** Collects configuration. A later value for a key replaces an earlier one. */
    interface Builder {
        /** Reads {@code holdfast.properties}, then the environment, then system properties. */
        Builder load();

        /** As {@link #load()}, from this file. */
        Builder load(Path file);

        /** Sets one key, spelt as in the file, such as {@code holdfast.use.payments.url}. */
        Builder set(String key, String value);

        /** Sets {@code holdfast.url}. */
        Builder url(String url);

        /** Sets {@code holdfast.lease}: how long a claim outlives its client. The default is 10 s. */
        Builder lease(Duration lease);

        /** Sets {@code holdfast.namespace}, which keeps applications apart in one store. */
        Builder namespace(String namespace);

        /**
         * Uses the application's own {@code RedissonClient}, {@code CuratorFramework}, jetcd {@code Client} or {@code
         * DataSource} in place of {@code holdfast.url}. It is never closed.
         */
        Builder connection(Object connection);

        /** As {@link #connection(Object)}, for one use case. */
        Builder connection(String useCase, Object connection);

        /**
         * Connects to every store.
         *
         * @throws LockConfigException for a mistake in the configuration, or a store that refuses this client
         * @throws LockUnavailableException if a store cannot be reached
         */
        LockClient build();

        /**
         * As {@link LockClient#diagnose}, with no client: each store is opened alone, so one that is down or refuses
         * becomes a finding. A {@code migrate-to} has the key {@code <use case> (migrate-to)}.
         */
        Map<String, List<Finding>> diagnose();

        /** The names of the use cases that have a {@code migrate-to}; {@code default} for the top-level keys. */
        List<String> migrating();

        /** Connects to both stores of one of the {@link #migrating} use cases, as an operator. */
        Migration migration(String useCase);

        /**
         * Makes every later token of a use case exceed {@code token}, after its store was rebuilt or restored from a
         * backup. It throws {@link LockConfigException} while any client is connected to that store and namespace, other
         * than those that have noticed the fall and wait for this.
         */
        void raiseTokens(String useCase, long token);
    }
}
