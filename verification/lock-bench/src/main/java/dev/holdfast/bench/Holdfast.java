package dev.holdfast.bench;

import dev.holdfast.Capability;
import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import java.time.Duration;
import java.util.EnumMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/** Holdfast as a contender, through its public API. */
final class Holdfast {
    static final Duration WAIT = Duration.ofMinutes(10);
    /** Joins two URLs into the address of a migration. */
    static final String BRIDGED_TO = " to ";

    private Holdfast() {}

    static LockClient.Builder at(String address) {
        String[] urls = address.split(BRIDGED_TO, 2);
        LockClient.Builder builder = LockClient.builder().url(urls[0]);
        return urls.length == 1 ? builder : builder.set("holdfast.migrate-to", urls[1]);
    }

    static Client client(LockClient locks) {
        Map<Kind, Locker> lockers = new EnumMap<>(Kind.class);
        lockers.put(Kind.EXCLUSIVE, acquiring(locks::lock));
        lockers.put(Kind.READ, acquiring(name -> locks.readWriteLock(name).read()));
        lockers.put(Kind.WRITE, acquiring(name -> locks.readWriteLock(name).write()));
        lockers.put(Kind.MULTI, names -> locks.lockAll(names).acquire(WAIT));
        lockers.put(Kind.ASYNC, Locker.pipelining(name -> locks.lock(name).acquireAsync(WAIT), Hold::closeAsync));
        lockers.put(Kind.JDK, Locker.locking(name -> locks.lock(name).asLock()));
        lockers.put(Kind.TRY, names -> locks.lock(names.get(0)).tryAcquire().orElse(null));
        Set<Capability> capabilities = locks.status().get(0).backend().capabilities();
        if (capabilities.contains(Capability.FAIR)) {
            lockers.put(Kind.FAIR, acquiring(locks::fairLock));
        }
        if (capabilities.contains(Capability.SEMAPHORE)) {
            lockers.put(Kind.SEMAPHORE, acquiring(name -> locks.semaphore(name, Kind.PERMITS)));
        }
        return new Client(lockers, locks::close);
    }

    private static Locker acquiring(Function<String, DistributedLock> locks) {
        return names -> locks.apply(names.get(0)).acquire(WAIT);
    }
}
