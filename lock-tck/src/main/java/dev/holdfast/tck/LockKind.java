package dev.holdfast.tck;

import static dev.holdfast.tck.Time.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.Capability;
import dev.holdfast.DistributedLock;
import dev.holdfast.Election;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.Lock;
import java.util.stream.Stream;

/** Each way to do some work under a hold. */
enum LockKind {
    EXCLUSIVE,
    FAIR,
    READ,
    WRITE,
    PERMIT,
    MULTI_LOCK,
    ANY_STRIPE,
    JDK_VIEW,
    RUN_ONCE,
    SINGLE_FLIGHT,
    ELECTION;

    interface Work<T> {
        void run(T held) throws Exception;
    }

    /** The kinds that the client's store has. */
    static List<LockKind> of(LockClient client) {
        Set<Capability> declared = client.status().getFirst().backend().capabilities();
        return Stream.of(values())
                .filter(kind -> kind != FAIR || declared.contains(Capability.FAIR))
                .filter(kind -> kind != PERMIT || declared.contains(Capability.SEMAPHORE))
                .toList();
    }

    /** Does the work while this thread has one hold of each kind. */
    static void holdingEach(LockClient client, String prefix, Work<List<Hold>> work) throws Exception {
        nest(client, prefix, of(client), new ArrayList<>(), work);
    }

    private static void nest(
            LockClient client, String prefix, List<LockKind> kinds, List<Hold> holds, Work<List<Hold>> work)
            throws Exception {
        if (holds.size() == kinds.size()) {
            work.run(holds);
            return;
        }
        LockKind kind = kinds.get(holds.size());
        kind.holding(client, prefix + kind, hold -> {
            holds.add(hold);
            nest(client, prefix, kinds, holds, work);
        });
    }

    /** Takes a lock that nobody else wants, does the work, and closes the hold. Its names start with {@code name}. */
    void holding(LockClient client, String name, Work<Hold> work) throws Exception {
        DistributedLock.Body<Boolean, Exception> body = hold -> {
            work.run(hold);
            return true;
        };
        boolean ran = switch (this) {
            case EXCLUSIVE -> client.lock(name).call(PATIENCE, body);
            case FAIR -> client.fairLock(name).call(PATIENCE, body);
            case READ -> client.readWriteLock(name).read().call(PATIENCE, body);
            case WRITE -> client.readWriteLock(name).write().call(PATIENCE, body);
            case PERMIT -> client.semaphore(name, 2).call(PATIENCE, body);
            case MULTI_LOCK -> client.lockAll(List.of(name + "a", name + "b")).call(PATIENCE, body);
            case ANY_STRIPE -> client.striped(name, 2).any().call(PATIENCE, body);
            case JDK_VIEW -> throughView(client.lock(name), body);
            case RUN_ONCE -> client.runOnce(name, Duration.ZERO).run(work::run);
            case SINGLE_FLIGHT -> client.singleFlight(name).get(PATIENCE, Optional::empty, body);
            case ELECTION -> asLeader(client, name, body);
        };
        assertThat(ran).as("the work under %s ran", name).isTrue();
    }

    /** A JDK lock returns no hold, so this re-enters for one. */
    private static boolean throughView(DistributedLock lock, DistributedLock.Body<Boolean, Exception> body)
            throws Exception {
        Lock view = lock.asLock();
        AutoCloseable unlock = view::unlock;
        view.lock();
        try (unlock) {
            return lock.call(PATIENCE, body);
        }
    }

    private static boolean asLeader(LockClient client, String name, DistributedLock.Body<Boolean, Exception> body)
            throws Exception {
        try (Election election = client.elect(name, "candidate", new Terms())) {
            return body.run(election.awaitTerm(PATIENCE).orElseThrow());
        }
    }
}
