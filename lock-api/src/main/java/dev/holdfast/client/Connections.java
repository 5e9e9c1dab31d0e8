package dev.holdfast.client;

import dev.holdfast.LockConfigException;
import dev.holdfast.LockEvent;
import dev.holdfast.claim.ClaimSource;
import dev.holdfast.config.StoreSettings;
import dev.holdfast.config.UseCase;
import dev.holdfast.local.Events;
import dev.holdfast.local.LockTable;
import dev.holdfast.migration.Bridge;
import dev.holdfast.migration.MigrationRules;
import dev.holdfast.routing.MirroredClaims;
import dev.holdfast.runtime.EngineLoop;
import dev.holdfast.session.Session;
import dev.holdfast.store.ControlRecord;
import dev.holdfast.store.RegisteredClient;
import dev.holdfast.store.SharedSettings;
import dev.holdfast.store.StoreConnection;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;

/** A client's sessions in all its stores, and each use case's source of claims over them. Opening and closing block. */
final class Connections {
    private final EngineLoop loop;
    private final Events events;
    /** The sessions that these take the place of, in the same order. It is emptied as they do. */
    private final Queue<Session> failed;

    private final List<StoreConnection> opened = new ArrayList<>();
    private final List<Session> sessions = new ArrayList<>();
    private final List<Home> homes = new ArrayList<>();

    /** A use case's own stores: one, or two during a migration. */
    private record Home(UseCase useCase, ClaimSource source, List<Session> sessions) {}

    private Connections(EngineLoop loop, Events events, List<Session> failed) {
        this.failed = new ArrayDeque<>(failed);
        this.loop = loop;
        this.events = events;
    }

    /**
     * Registers each use case in its stores. If it throws, nothing is left open.
     *
     * @param failed the {@link #sessions} that a failure of the loop has ended; empty at first
     */
    static Connections open(List<UseCase> useCases, EngineLoop loop, Events events, List<Session> failed) {
        Connections connections = new Connections(loop, events, failed);
        try {
            useCases.forEach(connections::connect);
            return connections;
        } catch (RuntimeException | Error e) {
            connections.leave();
            throw e;
        }
    }

    private void connect(UseCase useCase) {
        StoreConnection store = open(useCase.store());
        StoreSettings target = useCase.target();
        homes.add(target == null ? alone(useCase, store) : bridged(useCase, store, open(target)));
    }

    private StoreConnection open(StoreSettings settings) {
        StoreConnection connection = StoreConnection.open(settings, loop);
        opened.add(connection);
        return connection;
    }

    private Home alone(UseCase useCase, StoreConnection store) {
        Session session = register(useCase, store, store.updateControl(control -> control), "", "");
        session.admit(control -> MigrationRules.refusalAlone(useCase, control));
        return new Home(useCase, session, List.of(session));
    }

    private Home bridged(UseCase useCase, StoreConnection source, StoreConnection target) {
        ControlRecord from = source.updateControl(control -> control);
        ControlRecord to = target.updateControl(control -> control);
        MigrationRules rules = new MigrationRules(useCase, source, target);
        rules.existing(from, to);
        Session first = register(useCase, source, from, from.id(), to.id());
        Session second = register(useCase, target, to, from.id(), to.id());
        return new Home(useCase, new Bridge(rules, rules.join(), first, second), List.of(first, second));
    }

    private Session register(
            UseCase useCase, StoreConnection store, ControlRecord control, String sourceId, String targetId) {
        store.checkOneCluster();
        SharedSettings mine = store.sharedSettings();
        Session session = new Session(
                useCase,
                store,
                control,
                RegisteredClient.describe(useCase, mine, sourceId, targetId),
                () -> events.emit(useCase, LockEvent.Type.RENEWAL_FAILED, "", "", 0));
        sessions.add(session);
        Session predecessor = failed.poll();
        if (predecessor != null) {
            loop.submit(() -> session.succeed(predecessor));
        }
        session.register();
        for (RegisteredClient other : store.clients(useCase.scope())) {
            String conflict =
                    mine.conflictWith(other.settings(), store.settings().info());
            if (conflict != null) {
                throw new LockConfigException("This client and another (" + RegisteredClient.list(List.of(other))
                        + ") would not exclude each other on " + store + ". " + conflict);
            }
        }
        return session;
    }

    List<Session> sessions() {
        return sessions;
    }

    /** The stores of the use case at this index. */
    List<StoreConnection> storesOf(int useCase) {
        return homes.get(useCase).sessions().stream().map(Session::connection).toList();
    }

    /** In the engine loop: lets each use case's table make claims. The result completes when its mirrors are shown. */
    CompletableFuture<Void> attach(List<LockTable> tables) {
        for (int i = 0; i < homes.size(); i++) {
            Home home = homes.get(i);
            tables.get(i)
                    .attach(MirroredClaims.of(home.useCase(), home.source(), home.sessions(), sessions), storesOf(i));
        }
        return CompletableFuture.allOf(
                sessions.stream().map(Session::showMirrors).toArray(CompletableFuture<?>[]::new));
    }

    /** In the engine loop: ends all renewal, and makes every grant invalid. */
    void stop() {
        sessions.forEach(Session::stop);
    }

    /** Takes the client off each store's client list, and closes the stores. */
    void leave() {
        try {
            for (Session session : sessions) {
                long wait =
                        loop.call(session::answers) ? session.connection().timeoutNanos() : LockTable.OVERTIME_NANOS;
                loop.scheduler().await(loop.call(session::leave), wait);
            }
            loop.call(() -> {
                stop();
                return true;
            });
        } finally {
            close();
        }
    }

    /** Detaching ends the sessions' ticks, also when the loop could not be asked to stop them. */
    void close() {
        opened.forEach(StoreConnection::detach);
        opened.forEach(StoreConnection::close);
    }
}
