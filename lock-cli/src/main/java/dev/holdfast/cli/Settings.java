package dev.holdfast.cli;

import dev.holdfast.LockClient;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;

/** The options that every command has. They override the configuration that an application would load. */
final class Settings {
    private final Map<String, String> overrides = new LinkedHashMap<>();

    @Option(
            names = "--config",
            paramLabel = "FILE",
            scope = ScopeType.INHERIT,
            description = "Read this file in place of holdfast.properties.")
    @Nullable
    Path file;

    @Option(
            names = "--url",
            paramLabel = "URL",
            scope = ScopeType.INHERIT,
            description = "The store, such as redis://localhost:6379.")
    void url(@Nullable String url) {
        set("holdfast.url", url);
    }

    @Option(
            names = "--namespace",
            paramLabel = "NAME",
            scope = ScopeType.INHERIT,
            description = "The application's namespace in the store.")
    void namespace(@Nullable String namespace) {
        set("holdfast.namespace", namespace);
    }

    @Option(
            names = "-D",
            paramLabel = "KEY=VALUE",
            scope = ScopeType.INHERIT,
            description = "Set any key, such as -Dholdfast.lease=5s.")
    void keys(@Nullable Map<String, String> keys) {
        if (keys != null) {
            overrides.putAll(keys);
        }
    }

    private void set(String key, @Nullable String value) {
        if (value != null) {
            overrides.put(key, value);
        }
    }

    /** The keys that were given on the command line. */
    Map<String, String> overrides() {
        return overrides;
    }

    LockClient.Builder builder() {
        LockClient.Builder builder = file == null
                ? LockClient.builder().load()
                : LockClient.builder().load(file);
        overrides.forEach(builder::set);
        return builder;
    }

    LockClient connect() {
        return Progress.during("Connecting", () -> builder().build());
    }
}
