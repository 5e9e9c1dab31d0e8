package dev.holdfast.session;

import dev.holdfast.config.Scope;
import dev.holdfast.spi.Name;
import dev.holdfast.store.Fields;
import dev.holdfast.store.OtherRoute;
import dev.holdfast.store.RegisteredClient;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Keeps two clients of one store from both holding a name that only one of them locks there. It runs in the engine loop.
 *
 * <p>Say that A locks {@code pay:*} in another store, and B would lock it here. B may be a node that missed a migration,
 * or a service that never uses those names, and only its claims can tell. So at all times one of these is true:
 *
 * <ul>
 *   <li>B <em>abstains</em>: it makes no claim on such a name. This costs nothing, and is how things settle.
 *   <li>A <em>mirrors</em>: it takes each such name here too, so the two meet. See {@link Mirror}.
 * </ul>
 *
 * <p>Each shows what it does in its claim on the client list. To stop, a client first takes that down, and then reads the
 * list to see that the other still does its part. If both stop at once, at least one sees the other's change. A client too
 * old to know of this never abstains, so it is always mirrored.
 *
 * <p>It holds while both are on the list. If A drops off it and is not mirroring, A goes on in its other store, and B takes
 * it for gone: until A has registered again, the two share no store.
 */
final class RoutingAgreement {
    private final Scope scope;
    private final Predicate<Scope> hasClaimsIn;
    private final List<Mirror> mirrors = new ArrayList<>();

    /** The keys of the other clients' routes whose names this one has asked for. */
    private final Set<String> used = new HashSet<>();

    /** The other clients' routes that cover names of this one's. */
    private List<OtherRoute> disputed = List.of();

    /** Those from which it promises to abstain. */
    private List<OtherRoute> abstained = List.of();

    /** Those on whose names it may send no claim now. */
    private List<OtherRoute> closed = List.of();

    private String shown = "";
    private int version;
    private boolean settled;

    RoutingAgreement(Scope scope, Predicate<Scope> hasClaimsIn) {
        this.scope = scope;
        this.hasClaimsIn = hasClaimsIn;
    }

    void add(Mirror mirror) {
        mirrors.add(mirror);
    }

    boolean hasMirrors() {
        return !mirrors.isEmpty();
    }

    /** Whether the last read of the client list showed all that this client has to show. */
    boolean isSettled() {
        return settled;
    }

    /** What to add to this client's claim on the client list. Each change has a new version, so no old read can pass for it. */
    String details() {
        Set<String> keys = new TreeSet<>();
        abstained.forEach(route -> keys.add(route.key()));
        Fields fields = new Fields().putList("abstains", List.copyOf(keys));
        OtherRoute.writeAll(mirrors.stream().map(Mirror::route).toList(), fields);
        if (!fields.toString().equals(shown)) {
            shown = fields.toString();
            version++;
            settled = false;
        }
        return version == 0 ? "" : "&routing=" + version + "&" + shown;
    }

    /** Whether a claim on this name may be sent now. If not, this client stops abstaining from it. */
    boolean admits(Name name) {
        if (closed.isEmpty() || name.isReserved() || !scope.contains(name.text())) {
            return true;
        }
        List<OtherRoute> covering = covering(closed, name);
        covering.forEach(route -> used.add(route.key()));
        abstained =
                abstained.stream().filter(route -> !covering.contains(route)).toList();
        return covering.isEmpty();
    }

    /** Whether another live client locks this name in another store. */
    boolean isDisputed(Name name) {
        return !disputed.isEmpty()
                && scope.contains(name.text())
                && !covering(disputed, name).isEmpty();
    }

    private static List<OtherRoute> covering(List<OtherRoute> routes, Name name) {
        return routes.stream()
                .filter(route -> route.scope().contains(name.text()))
                .toList();
    }

    /** Takes a read of the client list, in which {@code self} is this client. */
    void review(RegisteredClient self, List<RegisteredClient> clients) {
        var _ = details();
        settled = self.routingVersion() == version;
        mirrors.forEach(mirror -> mirror.review(clients, settled));
        if (!settled) {
            return;
        }
        disputed = clients.stream()
                .flatMap(client -> client.otherRoutes().stream())
                .distinct()
                .filter(route -> route.differsFrom(self))
                .toList();
        used.retainAll(disputed.stream().map(OtherRoute::key).toList());
        for (OtherRoute route : disputed) {
            if (!used.contains(route.key()) && !abstained.contains(route) && hasClaimsIn.test(route.scope())) {
                used.add(route.key());
            }
        }
        List<OtherRoute> before = abstained;
        abstained =
                disputed.stream().filter(route -> !used.contains(route.key())).toList();
        // A route that has left the list stays closed until a read shows that this client no longer abstains.
        closed = Stream.concat(
                        before.stream(),
                        disputed.stream().filter(route -> !route.mirrored() || abstained.contains(route)))
                .distinct()
                .toList();
    }
}
