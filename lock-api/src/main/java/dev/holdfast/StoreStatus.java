package dev.holdfast;

import java.time.Duration;

/**
 * What one client knows about one of its use cases, without asking the store.
 *
 * @param useCase the use case's name; {@code default} for the top-level keys
 * @param backend the kind of store
 * @param address where the store is, with no secret in it
 * @param lease the lease that the store really granted
 * @param available whether the client is registered with the store and the store answers
 * @param holders the client's open holds
 * @param waiters the client's waiting callers
 * @param oldestHold the age of its oldest open hold; zero when there is none
 */
public record StoreStatus(
        String useCase,
        BackendInfo backend,
        String address,
        Duration lease,
        boolean available,
        int holders,
        int waiters,
        Duration oldestHold) {}
