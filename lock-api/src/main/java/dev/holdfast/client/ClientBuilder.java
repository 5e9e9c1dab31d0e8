package dev.holdfast.client;

import static java.util.Objects.requireNonNull;

import dev.holdfast.BackendInfo;
import dev.holdfast.Finding;
import dev.holdfast.LockClient;
import dev.holdfast.LockConfigException;
import dev.holdfast.LockException;
import dev.holdfast.Migration;
import dev.holdfast.config.Backends;
import dev.holdfast.config.Settings;
import dev.holdfast.config.StoreSettings;
import dev.holdfast.config.UseCase;
import dev.holdfast.migration.Cutover;
import dev.holdfast.migration.MigrationRules;
import dev.holdfast.migration.TokenBase;
import dev.holdfast.runtime.EngineLoop;
import dev.holdfast.runtime.Scheduler;
import dev.holdfast.runtime.ThreadScheduler;
import dev.holdfast.spi.Name;
import dev.holdfast.store.StoreConnection;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;

/** Collects settings, and opens what they describe. */
public final class ClientBuilder implements LockClient.Builder {
    private final Settings settings;
    private final Supplier<Scheduler> schedulers;

    /** A builder with nothing set, on real time and threads. */
    public ClientBuilder() {
        this(Backends.load(), ThreadScheduler::new);
    }

    public ClientBuilder(Backends backends, Supplier<Scheduler> schedulers) {
        this.settings = new Settings(backends);
        this.schedulers = schedulers;
    }

    /** The backends that can be found. */
    public static List<BackendInfo> backends() {
        return Backends.load().infos();
    }

    @Override
    public LockClient.Builder load() {
        settings.readDefaultFile();
        settings.readOverrides(System.getenv(), System.getProperties());
        return this;
    }

    @Override
    public LockClient.Builder load(Path file) {
        settings.readFile(file);
        settings.readOverrides(System.getenv(), System.getProperties());
        return this;
    }

    @Override
    public LockClient.Builder set(String key, String value) {
        settings.set(key, value);
        return this;
    }

    @Override
    public LockClient.Builder url(String url) {
        return set("holdfast.url", url);
    }

    @Override
    public LockClient.Builder lease(Duration lease) {
        return set("holdfast.lease", lease.toString());
    }

    @Override
    public LockClient.Builder namespace(String namespace) {
        if (namespace.isBlank()) {
            throw new LockConfigException("The namespace cannot be empty.");
        }
        return set("holdfast.namespace", namespace);
    }

    @Override
    public LockClient.Builder connection(Object connection) {
        return connection(UseCase.DEFAULT, connection);
    }

    @Override
    public LockClient.Builder connection(String useCase, Object connection) {
        settings.connection(useCase, requireNonNull(connection, "connection"));
        return this;
    }

    @Override
    public LockClient build() {
        return new Client(settings.resolve(), schedulers.get());
    }

    @Override
    public Map<String, List<Finding>> diagnose() {
        Map<String, List<Finding>> findings = new LinkedHashMap<>();
        for (UseCase useCase : settings.resolve()) {
            findings.put(useCase.name(), diagnose(useCase, useCase.store()));
            if (useCase.target() != null) {
                findings.put(useCase.name() + " (migrate-to)", diagnose(useCase, useCase.target()));
            }
        }
        return findings;
    }

    private List<Finding> diagnose(UseCase useCase, StoreSettings store) {
        try {
            return withConnection(store, connection -> {
                List<Finding> findings = new ArrayList<>(new Inspector(connection).diagnose(useCase.scope()));
                if (useCase.target() == null && findings.stream().noneMatch(f -> f.level() == Finding.Level.ERROR)) {
                    String refusal = MigrationRules.refusalAlone(useCase, connection.readControl());
                    if (refusal != null) {
                        findings.add(Inspector.failure(new LockConfigException(refusal)));
                    }
                }
                return findings;
            });
        } catch (LockException e) {
            return List.of(Inspector.failure(e));
        }
    }

    @Override
    public List<String> migrating() {
        return settings.resolve().stream()
                .filter(useCase -> useCase.target() != null)
                .map(UseCase::name)
                .toList();
    }

    @Override
    public Migration migration(String name) {
        UseCase useCase = useCase(name);
        if (useCase.target() == null) {
            throw new LockConfigException("Nothing is moving: " + useCase.key("migrate-to")
                    + " is not set. The first step is to roll that setting out.");
        }
        return Cutover.open(useCase, useCase.target(), schedulers.get());
    }

    @Override
    public void raiseTokens(String name, long token) {
        UseCase useCase = useCase(name);
        withConnection(useCase.store(), connection -> TokenBase.raise(connection, useCase.scope(), token));
    }

    private UseCase useCase(String name) {
        List<UseCase> all = settings.resolve();
        return all.stream()
                .filter(useCase -> useCase.name().equals(name))
                .findFirst()
                .orElseThrow(() -> new LockConfigException("There is no use case " + Name.quote(name) + ". There are "
                        + all.stream().map(UseCase::name).toList() + "."));
    }

    private <T> T withConnection(StoreSettings store, Function<StoreConnection, T> work) {
        Scheduler scheduler = schedulers.get();
        try (StoreConnection connection = StoreConnection.open(store, new EngineLoop(scheduler))) {
            return work.apply(connection);
        } finally {
            scheduler.close();
        }
    }
}
