package dev.holdfast.session;

import dev.holdfast.LockConfigException;
import dev.holdfast.LockException;
import dev.holdfast.LockInfo;
import dev.holdfast.claim.ClaimHandle;
import dev.holdfast.config.UseCase;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.StoredClaim;
import dev.holdfast.store.ClaimDetails;
import dev.holdfast.store.ControlRecord;
import dev.holdfast.store.StoreConnection;
import java.util.List;

/**
 * Looks at who is ahead of a claim on a name that clients route differently. Waiting for a rival that routes it the other
 * way would be safe, but their tokens could not be compared, so the claim is refused with the step that was missed.
 */
public final class RivalCheck implements ClaimHandle.Listener {
    private static final String MARK = "&mirror=1";

    private final StoreConnection connection;
    private final Name name;
    private final ClaimHandle.Listener listener;
    private final boolean mirror;
    private final String difference;
    private boolean decided;

    private RivalCheck(
            StoreConnection connection, Name name, ClaimHandle.Listener listener, boolean mirror, String difference) {
        this.connection = connection;
        this.name = name;
        this.listener = listener;
        this.mirror = mirror;
        this.difference = difference;
    }

    /** For the copy, in {@code connection}'s store, of a claim that {@code useCase} makes elsewhere. */
    public static RivalCheck ofMirror(
            StoreConnection connection, UseCase useCase, Name name, ClaimHandle.Listener listener) {
        String store = useCase.store().place();
        return new RivalCheck(
                connection,
                name,
                listener,
                true,
                "but this client sends it to " + store + ". Move these names with a migration: give every node "
                        + useCase.key("migrate-to") + "=" + store + " in place of that url, run 'holdfast migrate"
                        + " cutover', and only then set the url.");
    }

    /** For a claim in its use case's own store. */
    static RivalCheck ofOwnClaim(StoreConnection connection, Name name, ClaimHandle.Listener listener) {
        return new RivalCheck(
                connection,
                name,
                listener,
                false,
                "as the mirror of a hold in another store, to which it sends this name. Give every node the same use"
                        + " cases. To move names, roll out their migrate-to, run 'holdfast migrate cutover', and only"
                        + " then set their url.");
    }

    public static String markMirror(String details) {
        return details + MARK;
    }

    @Override
    public void queued() {
        unlessRoutedDifferently(listener::queued);
    }

    @Override
    public void busy() {
        unlessRoutedDifferently(listener::busy);
    }

    private void unlessRoutedDifferently(Runnable then) {
        connection.request(store -> store.claims(name), (claims, failure) -> {
            if (!decided) {
                judge(failure == null ? claims : List.of(), then);
            }
        });
    }

    private void judge(List<StoredClaim> claims, Runnable then) {
        for (StoredClaim claim : claims) {
            if (claim.granted() && claim.claim().details().endsWith(MARK) != mirror) {
                LockInfo.Claimant rival =
                        ClaimDetails.read(claim, ControlRecord.ABSENT).claimant();
                failed(new LockConfigException(
                        "Nodes route lock " + name + " differently: " + Name.quote(rival.host()) + " pid " + rival.pid()
                                + " holds it on " + connection.settings().place() + ", " + difference));
                return;
            }
        }
        then.run();
    }

    @Override
    public void granted() {
        decided = true;
        listener.granted();
    }

    @Override
    public void failed(LockException cause) {
        decided = true;
        listener.failed(cause);
    }
}
