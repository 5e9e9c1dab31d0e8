package dev.holdfast.engine;

import dev.holdfast.LockConfigException;
import dev.holdfast.Migration;
import dev.holdfast.config.StoreSettings;
import dev.holdfast.config.UseCase;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.StoredRecord;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The operator's steps of a move. Each changes one record, and only forwards, so any of them can be repeated. */
final class Cutover implements Migration {
    private final MoveRules rules;
    private final UseCase useCase;
    private final Link source;
    private final Link target;

    private Cutover(UseCase useCase, Link source, Link target) {
        this.rules = new MoveRules(useCase, source, target);
        this.useCase = useCase;
        this.source = source;
        this.target = target;
    }

    static Cutover open(UseCase useCase, StoreSettings target, Scheduler scheduler) {
        Link source = null;
        try {
            source = Link.open(useCase.store(), scheduler);
            return new Cutover(useCase, source, Link.open(target, scheduler));
        } catch (RuntimeException e) {
            if (source != null) {
                source.close();
            }
            scheduler.close();
            throw e;
        }
    }

    /** Both stores' records. The source's is read first, since each step that it shows is in the target's by then. */
    private record View(@Nullable Move move, String targetId, Phase phase) {}

    private View view() {
        Control from = source.readControl();
        Control to = target.readControl();
        Move move = rules.existing(from, to);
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
        List<Member> atSource = source.members(useCase.scope());
        Stream<Member> targetOnly = target.members(useCase.scope()).stream().filter(member -> !member.isBridged());
        List<Client> clients = Stream.concat(atSource.stream(), targetOnly)
                .map(member -> new Client(member.host(), member.pid(), member.store(), member.target()))
                .toList();
        return new Status(
                useCase.name(), source.toString(), target.toString(), phase, clients, nextStep(phase, atSource));
    }

    private String nextStep(Phase phase, List<Member> atSource) {
        List<Member> unbridged = unbridged(atSource);
        if (phase == Phase.ACTIVE) {
            return atSource.isEmpty()
                    ? "Switch " + source + " off, if nothing else uses it."
                    : "Roll out " + useCase.key("url") + "=" + target + " without " + useCase.key("migrate-to")
                            + ", then switch " + source + " off if nothing else uses it.";
        }
        return unbridged.isEmpty()
                ? "Run 'holdfast migrate cutover'."
                : "Roll out " + useCase.key("migrate-to") + "=" + target + " to " + Member.list(unbridged) + ".";
    }

    private static List<Member> unbridged(List<Member> members) {
        return members.stream().filter(member -> !member.isBridged()).toList();
    }

    private void checkClients(View view) {
        List<Member> unbridged = unbridged(source.members(useCase.scope()));
        if (!unbridged.isEmpty() && view.phase() != Phase.ACTIVE) {
            throw new LockConfigException("The cutover cannot go on while a client locks on " + source + " alone: "
                    + Member.list(unbridged) + ". Roll out " + useCase.key("migrate-to") + "=" + target
                    + " to each, or stop it, and run the cutover again.");
        }
        rules.checkMembers(view.move(), view.targetId());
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
        Move move = rules.join();
        String targetId = target.readControl().id();
        rules.seal(move, targetId);
        progress.accept("Sealed " + source + ".");
        if (move.stage() == Move.Stage.INCOMING) {
            // A client that registered just before the seal has not seen it, but is on the roll by now.
            checkClients(view());
            progress.accept("Copied " + copyRecords() + " run-once records.");
            target.updateControl(control ->
                    control.moves().contains(move) ? control.with(move.at(Move.Stage.SWITCHING, 0, 0)) : control);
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
        for (StoredRecord record : source.await(source.call(LockStore::records))) {
            if (!record.key().isReserved()
                    && useCase.scope().contains(record.key().text())) {
                target.await(target.call(
                        store -> store.compareAndSet(record.key(), null, record.value(), record.lifeLeft())));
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
        List<Member> bridged = target.members(useCase.scope()).stream()
                .filter(Member::isBridged)
                .toList();
        if (!bridged.isEmpty()) {
            throw new LockConfigException("A client is still bridged: " + Member.list(bridged) + ". Remove "
                    + useCase.key("migrate-to") + " from every node first.");
        }
        Move move = view.move();
        if (move != null) {
            target.updateControl(control -> control.moves().contains(move) ? control.without(move) : control);
        }
        return status();
    }

    @Override
    public void close() {
        source.close();
        target.close();
        source.scheduler.close();
    }
}
