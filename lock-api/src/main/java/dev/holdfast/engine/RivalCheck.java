package dev.holdfast.engine;

import dev.holdfast.LockConfigException;
import dev.holdfast.LockException;
import dev.holdfast.LockInfo;
import dev.holdfast.config.UseCase;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.StoredClaim;
import java.util.List;

/**
 * Looks at who is ahead of a claim on a name that clients route differently. Waiting for a rival that routes it the other
 * way would be safe, but their tokens could not be compared, so the claim is refused with the step that was missed.
 */
final class RivalCheck implements Ticket.Owner {
    private static final String MARK = "&mirror=1";

    private final Session session;
    private final Name name;
    private final Ticket.Owner owner;
    private final boolean mirror;
    private final String difference;
    private boolean decided;

    private RivalCheck(Session session, Name name, Ticket.Owner owner, boolean mirror, String difference) {
        this.session = session;
        this.name = name;
        this.owner = owner;
        this.mirror = mirror;
        this.difference = difference;
    }

    /** For the copy, in {@code session}'s store, of a claim that {@code useCase} makes elsewhere. */
    static RivalCheck ofMirror(Session session, UseCase useCase, Name name, Ticket.Owner owner) {
        String store = useCase.store().place();
        return new RivalCheck(
                session,
                name,
                owner,
                true,
                "but this client sends it to " + store + ". Move these names with a migration: give every node "
                        + useCase.key("migrate-to") + "=" + store + " in place of that url, run 'holdfast migrate"
                        + " cutover', and only then set the url.");
    }

    /** For a claim in its use case's own store. */
    static RivalCheck ofOwnClaim(Session session, Name name, Ticket.Owner owner) {
        return new RivalCheck(
                session,
                name,
                owner,
                false,
                "as the mirror of a hold in another store, to which it sends this name. Give every node the same use"
                        + " cases. To move names, roll out their migrate-to, run 'holdfast migrate cutover', and only"
                        + " then set their url.");
    }

    static String markMirror(String details) {
        return details + MARK;
    }

    @Override
    public void queued() {
        unlessRoutedDifferently(owner::queued);
    }

    @Override
    public void busy() {
        unlessRoutedDifferently(owner::busy);
    }

    private void unlessRoutedDifferently(Runnable then) {
        session.guard.later(() -> Stages.onDone(
                session.link.call(store -> store.claims(name)),
                (claims, error) -> session.guard.run(() -> {
                    if (!decided) {
                        judge(error == null ? claims : List.of(), then);
                    }
                })));
    }

    private void judge(List<StoredClaim> claims, Runnable then) {
        for (StoredClaim claim : claims) {
            if (claim.granted() && claim.claim().details().endsWith(MARK) != mirror) {
                LockInfo.Claimant rival = Details.read(claim, session.control()).claimant();
                failed(new LockConfigException("Nodes route lock " + name + " differently: " + Name.quote(rival.host())
                        + " pid " + rival.pid() + " holds it on " + session.link.settings.place() + ", " + difference));
                return;
            }
        }
        then.run();
    }

    @Override
    public void granted() {
        decided = true;
        owner.granted();
    }

    @Override
    public void failed(LockException cause) {
        decided = true;
        owner.failed(cause);
    }
}
