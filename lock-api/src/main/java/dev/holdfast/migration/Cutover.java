package dev.holdfast.migration;

import dev.holdfast.LockConfigException;
import dev.holdfast.Migration;
import dev.holdfast.client.Client;
import dev.holdfast.config.StoreSettings;
import dev.holdfast.config.UseCase;
import dev.holdfast.runtime.EngineLoop;
import dev.holdfast.runtime.Scheduler;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.StoredRecord;
import dev.holdfast.store.ControlRecord;
import dev.holdfast.store.MigrationState;
import dev.holdfast.store.RegisteredClient;
import dev.holdfast.store.StoreConnection;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The operator's steps of a move. Each changes one record, and only forwards, so any of them can be repeated. */
public final class Cutover implements Migration {
    private final MigrationRules rules;
    private final UseCase useCase;
    private final StoreConnection source;
    private final StoreConnection target;

    private Cutover(UseCase useCase, StoreConnection source, StoreConnection target) {
        this.rules = new MigrationRules(useCase, source, target);
        this.useCase = useCase;
        this.source = source;
        this.target = target;
    }

    public static Cutover open(UseCase useCase, StoreSettings target, Scheduler scheduler) {
        EngineLoop loop = new EngineLoop(scheduler);
        StoreConnection source = null;
        try {
            source = StoreConnection.open(useCase.store(), loop);
            return new Cutover(useCase, source, StoreConnection.open(target, loop));
        } catch (RuntimeException e) {
            if (source != null) {
                source.close();
            }
            scheduler.close();
            throw e;
        }
    }

    /** Both stores' records. The source's is read first, since each step that it shows is in the target's by then. */
    private record View(@Nullable MigrationState move, String targetId, Phase phase) {}

    private View view() {
        ControlRecord from = source.readControl();
        ControlRecord to = target.readControl();
        MigrationState move = rules.existing(from, to);
        if (move == null) {
            return new View(null, to.id(), Phase.NOT_STARTED);
        }
        Phase phase = switch (move.stage()) {
            case ACTIVE -> Phase.ACTIVE;
            case SWITCHING -> Phase.SWITCHING;
            case INCOMING, SEALED -> rules.isSealed(move, to.id(), from) ? Phase.SEALED : Phase.BRIDGING;
        };
        return new View(move, to.id(), phase);
    }

    @Override
    public Status status() {
        Phase phase = view().phase();
        List<RegisteredClient> atSource = source.clients(useCase.scope());
        Stream<RegisteredClient> targetOnly =
                target.clients(useCase.scope()).stream().filter(client -> !client.isBridged());
        List<Client> clients = Stream.concat(atSource.stream(), targetOnly)
                .map(client -> new Client(client.host(), client.pid(), client.store(), client.target()))
                .toList();
        return new Status(
                useCase.name(), source.toString(), target.toString(), phase, clients, nextStep(phase, atSource));
    }

    private String nextStep(Phase phase, List<RegisteredClient> atSource) {
        List<RegisteredClient> unbridged = unbridged(atSource);
        if (phase == Phase.ACTIVE) {
            return atSource.isEmpty()
                    ? "Switch " + source + " off, if nothing else uses it."
                    : "Roll out " + useCase.key("url") + "=" + target + " without " + useCase.key("migrate-to")
                            + ", then switch " + source + " off if nothing else uses it.";
        }
        return unbridged.isEmpty()
                ? "Run 'holdfast migrate cutover'."
                : "Roll out " + useCase.key("migrate-to") + "=" + target + " to " + RegisteredClient.list(unbridged)
                        + ".";
    }

    private static List<RegisteredClient> unbridged(List<RegisteredClient> clients) {
        return clients.stream().filter(client -> !client.isBridged()).toList();
    }

    private void checkClients(View view) {
        List<RegisteredClient> unbridged = unbridged(source.clients(useCase.scope()));
        if (!unbridged.isEmpty() && view.phase() != Phase.ACTIVE) {
            throw new LockConfigException("The cutover cannot go on while a client locks on " + source + " alone: "
                    + RegisteredClient.list(unbridged) + ". Roll out " + useCase.key("migrate-to") + "=" + target
                    + " to each, or stop it, and run the cutover again.");
        }
        rules.checkClients(view.move(), view.targetId());
    }

    @Override
    public List<String> dryRun() {
        View view = view();
        checkClients(view);
        List<String> steps = List.of(
                "Seal " + source + " against clients that are not bridged.",
                "Copy the run-once records to " + target + ", and pause bridged grants.",
                "Make " + target + " active, with tokens above those of " + source + ".");
        return steps.subList(Math.max(0, view.phase().compareTo(Phase.BRIDGING)), steps.size());
    }

    @Override
    public Status cutover(Consumer<String> progress) {
        checkClients(view());
        MigrationState move = rules.join();
        String targetId = target.readControl().id();
        rules.seal(move, targetId);
        progress.accept("Sealed " + source + ".");
        if (move.stage() == MigrationState.Stage.INCOMING) {
            // A client that registered just before the seal has not seen it, but is on the client list by now.
            checkClients(view());
            progress.accept("Copied " + copyRecords() + " run-once records.");
            target.updateControl(control -> control.moves().contains(move)
                    ? control.with(move.at(MigrationState.Stage.SWITCHING, 0, 0))
                    : control);
        }
        if (view().phase() == Phase.SWITCHING) {
            TokenBase.activate(move, source, target);
        }
        Status status = status();
        if (status.phase() != Phase.ACTIVE) {
            throw new LockConfigException("The move was abandoned during the cutover. Run the cutover again.");
        }
        progress.accept("Made " + target + " active.");
        return status;
    }

    private long copyRecords() {
        long copied = 0;
        for (StoredRecord record : source.get(LockStore::records)) {
            if (!record.key().isReserved()
                    && useCase.scope().contains(record.key().text())) {
                target.get(store -> store.compareAndSet(record.key(), null, record.value(), record.lifeLeft()));
                copied++;
            }
        }
        return copied;
    }

    @Override
    public Status abandon() {
        View view = view();
        if (view.phase().compareTo(Phase.BRIDGING) > 0) {
            throw new LockConfigException("The cutover has sealed " + source + ", so the move cannot be abandoned."
                    + " Finish it, and then move back.");
        }
        List<RegisteredClient> bridged = target.clients(useCase.scope()).stream()
                .filter(RegisteredClient::isBridged)
                .toList();
        if (!bridged.isEmpty()) {
            throw new LockConfigException("A client is still bridged: " + RegisteredClient.list(bridged) + ". Remove "
                    + useCase.key("migrate-to") + " from every node first.");
        }
        MigrationState move = view.move();
        if (move != null) {
            target.updateControl(control -> control.moves().contains(move) ? control.without(move) : control);
        }
        return status();
    }

    @Override
    public void close() {
        source.close();
        target.close();
        source.scheduler().close();
    }
}
