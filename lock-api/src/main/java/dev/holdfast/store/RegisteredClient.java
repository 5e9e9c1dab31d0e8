package dev.holdfast.store;

import dev.holdfast.LockConfigException;
import dev.holdfast.config.Scope;
import dev.holdfast.config.UseCase;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.StoredClaim;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;

/**
 * A live client of a store, as its shared claim on the reserved name {@link #LIST} describes it.
 *
 * @param host its machine
 * @param pid its process
 * @param scope the names that it locks here
 * @param settings its settings here
 * @param store the address of its {@code url}
 * @param target the address of its {@code migrate-to}; empty if it is not bridged
 * @param targetId that store's {@link ControlRecord#id}; empty if it is not bridged
 * @param sourceId the id of the store that it moves from; empty if it is not bridged, or too old to say
 * @param claimId the id of its claim on the client list
 * @param otherRoutes the names that its client locks in other stores
 * @param abstains the {@link OtherRoute#key} of each set of names that it promises not to lock
 * @param routingVersion rises with each change to the last two
 */
public record RegisteredClient(
        String host,
        long pid,
        Scope scope,
        SharedSettings settings,
        String store,
        String target,
        String targetId,
        String sourceId,
        String claimId,
        List<OtherRoute> otherRoutes,
        List<String> abstains,
        long routingVersion) {
    public static final Name LIST = Name.reserved("clients");

    /** What a client adds to the details of its claim on the client list. */
    public static String describe(UseCase useCase, SharedSettings settings, String sourceId, String targetId) {
        return settings.write(new Fields().putScope("", useCase.scope()))
                .put("store", useCase.store())
                .put("target", Objects.toString(useCase.target(), ""))
                .put("target-id", targetId)
                .put("source-id", sourceId)
                .toString();
    }

    public static RegisteredClient read(StoredClaim stored) {
        try {
            return read(stored.claim().id(), Fields.parse(stored.claim().details()));
        } catch (IllegalArgumentException e) {
            throw new LockConfigException(
                    "The claim " + Name.quote(stored.claim().id()) + " on " + LIST
                            + " is not one that Holdfast wrote. Stop its client, and try again after a lease.");
        }
    }

    private static RegisteredClient read(String claimId, Fields fields) {
        return new RegisteredClient(
                fields.text("host"),
                fields.number("pid"),
                fields.scope(""),
                SharedSettings.read(fields),
                fields.text("store"),
                fields.text("target"),
                fields.text("target-id"),
                fields.text("source-id"),
                claimId,
                OtherRoute.readAll(fields),
                fields.list("abstains"),
                fields.number("routing"));
    }

    public boolean isBridged() {
        return !targetId.isEmpty();
    }

    /** Whether it is in a migration to or from one of these stores, which the migration's own rules keep safe. */
    boolean bridgesToAny(List<String> storeIds) {
        return isBridged() && (sourceId.isEmpty() || storeIds.contains(sourceId) || storeIds.contains(targetId));
    }

    public static String list(List<RegisteredClient> clients) {
        return clients.stream()
                .map(client -> Name.quote(client.host()) + " pid " + client.pid())
                .distinct()
                .collect(Collectors.joining(", "));
    }
}
