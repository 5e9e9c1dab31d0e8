package dev.holdfast.engine;

import dev.holdfast.config.Scope;
import java.util.List;

/**
 * Decides whether one use case must take its names in another of this client's stores too, because a live client there
 * may lock them in that store alone. See {@link RoutingAgreement}. It runs inside the guard.
 *
 * <table>
 *   <caption>States</caption>
 *   <tr><th>Active</th><th>Shown as mirrored</th><th>When</th></tr>
 *   <tr><td>no</td><td>no</td><td>Every such client abstains, or there is none</td></tr>
 *   <tr><td>yes</td><td>no</td><td>Open holds are still being mirrored, or a read must confirm that it can stop</td></tr>
 *   <tr><td>yes</td><td>yes</td><td>The other clients may make their claims</td></tr>
 * </table>
 */
final class Mirror {
    /** The use case's claims. */
    interface Source {
        /** This mirror has started or stopped. */
        void changed();

        /** Whether each open hold has its claim in the mirror's store. */
        boolean isMirroredIn(Mirror mirror);
    }

    private final Session session;
    private final OtherRoute route;
    private final Source source;
    private boolean active = true;
    private boolean needed;
    private boolean complete;

    Mirror(Session session, Scope scope, List<String> storeIds, Source source) {
        this.session = session;
        this.route = new OtherRoute(scope, storeIds, false);
        this.source = source;
    }

    /** The session of the store in which the names are mirrored. */
    Session session() {
        return session;
    }

    boolean isActive() {
        return active;
    }

    /** What to show on the roll. */
    OtherRoute route() {
        complete = needed && (complete || source.isMirroredIn(this));
        return new OtherRoute(route.scope(), route.storeIds(), complete);
    }

    /** Takes a read of the roll. It is {@code current} if it shows this client's last {@link #route}. */
    void review(List<Member> roll, boolean current) {
        String key = route.key();
        needed = roll.stream().anyMatch(member -> !member.abstains().contains(key) && route.differsFrom(member));
        boolean next = needed || (active && (complete || !current));
        if (next != active) {
            active = next;
            source.changed();
        }
    }
}
