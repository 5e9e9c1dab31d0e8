package dev.holdfast.bench;

import java.util.Map;
import java.util.Objects;
import java.util.concurrent.locks.Lock;
import java.util.function.Function;

/** One connection of a lock library, as one process would have, and the kinds of lock that it offers. */
record Client(Map<Kind, Locker> lockers, Runnable disconnect) {
    static Client ofJdkLocks(Function<String, ? extends Lock> locks, Runnable disconnect) {
        Locker locking = Locker.locking(locks);
        return new Client(
                Map.of(Kind.EXCLUSIVE, locking, Kind.JDK, locking, Kind.TRY, Locker.trying(locks)), disconnect);
    }

    Locker locker(Kind kind) {
        return Objects.requireNonNull(lockers.get(kind), kind::name);
    }
}
