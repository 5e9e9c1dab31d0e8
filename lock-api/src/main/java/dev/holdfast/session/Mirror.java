package dev.holdfast.session;

import dev.holdfast.config.Scope;
import dev.holdfast.store.OtherRoute;
import dev.holdfast.store.RegisteredClient;
import java.util.List;

/**
 * Decides whether one use case must take its names in another of this client's stores too, because a live client there
 * may lock them in that store alone. See {@link RoutingAgreement}. It runs in the engine loop.
 *
 * <table>
 *   <caption>States</caption>
 *   <tr><th>Active</th><th>Shown as mirrored</th><th>When</th></tr>
 *   <tr><td>no</td><td>no</td><td>Every such client abstains, or there is none</td></tr>
 *   <tr><td>yes</td><td>no</td><td>Open holds are still being mirrored, or a read must confirm that it can stop</td></tr>
 *   <tr><td>yes</td><td>yes</td><td>The other clients may make their claims</td></tr>
 * </table>
 */
public final class Mirror {
    /** The use case's claims. */
    public interface Source {
        /** This mirror has started or stopped. */
        void changed();

        /** Whether each open hold has its claim in the mirror's store. */
        boolean isMirroredIn(Mirror mirror);
    }

    private final OtherRoute route;
    private final Source source;
    private boolean active = true;
    private boolean needed;
    private boolean complete;

    public Mirror(Scope scope, List<String> storeIds, Source source) {
        this.route = new OtherRoute(scope, storeIds, false);
        this.source = source;
    }

    public boolean isActive() {
        return active;
    }

    /** What to show on the client list. */
    OtherRoute route() {
        complete = needed && (complete || source.isMirroredIn(this));
        return new OtherRoute(route.scope(), route.storeIds(), complete);
    }

    /** Takes a read of the client list. It is {@code current} if it shows this client's last {@link #route}. */
    void review(List<RegisteredClient> clients, boolean current) {
        String key = route.key();
        needed = clients.stream().anyMatch(client -> !client.abstains().contains(key) && route.differsFrom(client));
        boolean next = needed || (active && (complete || !current));
        if (next != active) {
            active = next;
            source.changed();
        }
    }
}
