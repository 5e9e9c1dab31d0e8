package dev.holdfast.store;

import dev.holdfast.config.Scope;
import java.util.ArrayList;
import java.util.List;

/**
 * Names that a client of this store locks in another, as its claim on the client list shows them.
 *
 * @param scope the names
 * @param storeIds the identity of the store that has them, or of both stores during a migration
 * @param mirrored whether the client takes each of these names in this store as well
 */
public record OtherRoute(Scope scope, List<String> storeIds, boolean mirrored) {
    static List<OtherRoute> readAll(Fields fields) {
        List<OtherRoute> routes = new ArrayList<>();
        for (String prefix = "route.0."; fields.has(prefix + "stores"); prefix = "route." + routes.size() + ".") {
            routes.add(new OtherRoute(
                    fields.scope(prefix), fields.list(prefix + "stores"), fields.has(prefix + "mirrored")));
        }
        return routes;
    }

    public static void writeAll(List<OtherRoute> routes, Fields fields) {
        for (int i = 0; i < routes.size(); i++) {
            String prefix = "route." + i + ".";
            OtherRoute route = routes.get(i);
            fields.putScope(prefix, route.scope)
                    .putList(prefix + "stores", route.storeIds)
                    .put(prefix + "mirrored", route.mirrored ? "1" : "");
        }
    }

    /** What another client lists to promise that it locks none of these names. */
    public String key() {
        return Fields.digest(new Fields().putScope("", scope).toString());
    }

    /** Whether a client would lock some of these names without taking them in their other store. */
    public boolean differsFrom(RegisteredClient client) {
        return client.scope().overlaps(scope) && !client.bridgesToAny(storeIds);
    }
}
