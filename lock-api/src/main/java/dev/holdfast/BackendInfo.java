package dev.holdfast;

import java.util.Set;

/**
 * One kind of store that a backend serves.
 *
 * @param name its short name, for messages and metric tags, such as {@code redis} or {@code redlock}
 * @param schemes the URL schemes that select it, without the colon
 * @param consistency how much failure it survives
 * @param capabilities the optional kinds of lock that it has
 * @param options the option keys that it reads, beyond those that every store has
 */
public record BackendInfo(
        String name, Set<String> schemes, Consistency consistency, Set<Capability> capabilities, Set<String> options) {}
