package dev.holdfast.config;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Some names, and the store that serves them.
 *
 * @param name the name in its keys, or {@link #DEFAULT}
 * @param scope the names that it serves
 * @param store its {@code url}
 * @param target its {@code migrate-to}, if it has one
 */
public record UseCase(
        String name,
        Scope scope,
        StoreSettings store,
        @Nullable StoreSettings target) {
    /** The use case of the top-level keys. */
    public static final String DEFAULT = "default";

    /** The same stores, for all of its names but those that match these patterns. */
    UseCase except(List<String> patterns) {
        return new UseCase(name, new Scope(scope.names(), patterns), store, target);
    }

    /** The full key of one of its options, for a message. */
    public String key(String option) {
        return Keys.prefixOf(name) + option;
    }
}
