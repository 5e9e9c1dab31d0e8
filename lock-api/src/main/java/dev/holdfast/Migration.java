package dev.holdfast;

import java.util.List;
import java.util.function.Consumer;

/**
 * The operator's side of a live move of one use case from its {@code url} to its {@code migrate-to}. Get one from
 * {@link LockClient.Builder#migration}. A step that is not allowed yet throws {@link LockConfigException}, naming the
 * step that was missed.
 */
public interface Migration extends AutoCloseable {
    /** Where the move stands. It changes nothing. */
    Status status();

    /** Checks that {@link #cutover} would be allowed now, and returns the steps it would take. It changes nothing. */
    List<String> dryRun();

    /**
     * Makes the target the store of record. It is safe to kill, to repeat, and to run twice at once.
     *
     * @param progress told of each step when it is done
     */
    Status cutover(Consumer<String> progress);

    /** After a rollback, lets clients use the target on its own again. Refused while a client is bridged to it. */
    Status abandon();

    @Override
    void close();

    /** The stages of a move, in order. */
    enum Phase {
        /** No bridged client has registered at the target. */
        NOT_STARTED,
        /** Bridged clients take both stores; tokens come from the source. */
        BRIDGING,
        /** The source refuses clients that are not bridged. */
        SEALED,
        /** Bridged grants pause while the target's token base is set. */
        SWITCHING,
        /** The target alone decides, and its tokens are above the source's. */
        ACTIVE
    }

    /**
     * Where a move stands.
     *
     * @param useCase the use case's name
     * @param source the source's address
     * @param target the target's address
     * @param phase the stage reached
     * @param clients each live client that locks these names in either store
     * @param nextStep what the operator does next
     */
    record Status(String useCase, String source, String target, Phase phase, List<Client> clients, String nextStep) {}

    /**
     * A live client.
     *
     * @param host its machine's name
     * @param pid its process id
     * @param store the address of its {@code url}
     * @param bridgesTo the address of its {@code migrate-to}; empty when it is not bridged
     */
    record Client(String host, long pid, String store, String bridgesTo) {}
}
