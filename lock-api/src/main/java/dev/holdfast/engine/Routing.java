package dev.holdfast.engine;

import dev.holdfast.config.Scope;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Looks for live clients that may lock a use case's names on another of this client's stores. It can only warn: a node
 * that missed a migration looks the same as another application, or a command, that never uses those names.
 */
final class Routing {
    private static final Scope ALL = new Scope(List.of("*"), List.of());

    private Routing() {}

    static void check(List<Route> routes) {
        Map<String, Link> stores = new HashMap<>();
        routes.forEach(route -> stores.putIfAbsent(storeIds(route).get(0), route.link));
        if (stores.size() > 1) {
            stores.forEach((id, link) -> Log.guarded("Reading the clients of " + link, () -> {
                List<Member> roll = link.members(ALL);
                routes.stream()
                        .filter(route -> !storeIds(route).contains(id))
                        .forEach(route -> warn(route, link, roll));
            }));
        }
    }

    private static List<String> storeIds(Route route) {
        return route.guard.get(() -> route.claims.sessions().stream()
                .map(session -> session.control().id())
                .toList());
    }

    private static void warn(Route route, Link other, List<Member> roll) {
        Scope scope = route.useCase.scope();
        List<Member> astray = roll.stream()
                .filter(member -> !member.isBridged() && member.scope().overlaps(scope))
                .toList();
        if (!astray.isEmpty()) {
            Log.warn("This client sends the locks " + scope + " to " + route.link.settings.place() + ", but "
                    + Member.list(astray) + " would send them to " + other.settings.place() + ". If both use these"
                    + " names, they do not exclude each other: move the names with " + route.useCase.key("migrate-to")
                    + ".");
        }
    }
}
