package dev.holdfast.engine;

import dev.holdfast.LockConfigException;
import dev.holdfast.config.Scope;
import dev.holdfast.config.UseCase;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.StoredClaim;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;

/**
 * A live client of a store, as its shared claim on the reserved name {@link #ROLL} describes it.
 *
 * @param host its machine
 * @param pid its process
 * @param scope the names that it locks here
 * @param footing its settings here
 * @param store the address of its {@code url}
 * @param target the address of its {@code migrate-to}; empty if it is not bridged
 * @param targetId that store's {@link Control#id}; empty if it is not bridged
 * @param sourceId the id of the store that it moves from; empty if it is not bridged, or too old to say
 * @param claimId the id of its claim on the roll
 * @param otherRoutes the names that its client locks in other stores
 * @param abstains the {@link OtherRoute#key} of each set of names that it promises not to lock
 * @param routingVersion rises with each change to the last two
 */
record Member(
        String host,
        long pid,
        Scope scope,
        Footing footing,
        String store,
        String target,
        String targetId,
        String sourceId,
        String claimId,
        List<OtherRoute> otherRoutes,
        List<String> abstains,
        long routingVersion) {
    static final Name ROLL = Name.reserved("clients");

    /** What a client adds to the details of its claim on the roll of {@code here}. */
    static String describe(UseCase useCase, Link here, String sourceId, String targetId) {
        return Footing.of(here)
                .write(new Fields().putScope("", useCase.scope()))
                .put("store", useCase.store())
                .put("target", Objects.toString(useCase.target(), ""))
                .put("target-id", targetId)
                .put("source-id", sourceId)
                .toString();
    }

    static Member read(StoredClaim stored) {
        try {
            return read(stored.claim().id(), Fields.parse(stored.claim().details()));
        } catch (IllegalArgumentException e) {
            throw new LockConfigException(
                    "The claim " + Name.quote(stored.claim().id()) + " on " + ROLL
                            + " is not one that Holdfast wrote. Stop its client, and try again after a lease.");
        }
    }

    private static Member read(String claimId, Fields fields) {
        return new Member(
                fields.text("host"),
                fields.number("pid"),
                fields.scope(""),
                Footing.read(fields),
                fields.text("store"),
                fields.text("target"),
                fields.text("target-id"),
                fields.text("source-id"),
                claimId,
                OtherRoute.readAll(fields),
                fields.list("abstains"),
                fields.number("routing"));
    }

    boolean isBridged() {
        return !targetId.isEmpty();
    }

    /** Whether it is in a migration to or from one of these stores, which the migration's own rules keep safe. */
    boolean bridgesToAny(List<String> storeIds) {
        return isBridged() && (sourceId.isEmpty() || storeIds.contains(sourceId) || storeIds.contains(targetId));
    }

    static String list(List<Member> members) {
        return members.stream()
                .map(member -> Name.quote(member.host()) + " pid " + member.pid())
                .distinct()
                .collect(Collectors.joining(", "));
    }
}
