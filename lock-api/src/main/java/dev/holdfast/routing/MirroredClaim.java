package dev.holdfast.routing;

import dev.holdfast.LockException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.claim.ClaimHandle;
import dev.holdfast.claim.ClaimRequest;
import dev.holdfast.claim.ClaimSource;
import dev.holdfast.runtime.Futures;
import dev.holdfast.session.Mirror;
import dev.holdfast.session.RivalCheck;
import dev.holdfast.session.Session;
import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Name;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;

/**
 * A claim in its use case's own store, and once that is granted, a copy in each active {@link Mirror}. The listener hears of
 * the grant when all are granted. A mirror that starts later gets its copy while the hold goes on.
 */
final class MirroredClaim implements ClaimHandle, ClaimHandle.Listener {
    private final MirroredClaims claims;
    private final Name name;
    private final boolean waits;
    private final Listener listener;
    private final ClaimHandle home;
    private Mode mode;
    private String details;
    private volatile List<Copy> copies = List.of();
    private boolean grantedAtHome;
    private boolean announced;
    private volatile boolean over;

    MirroredClaim(MirroredClaims claims, ClaimSource homeSource, ClaimRequest request, Listener listener) {
        this.claims = claims;
        this.name = request.name();
        this.mode = request.mode();
        this.details = request.details();
        this.waits = request.waits();
        this.listener = listener;
        this.home = homeSource.open(request, this);
    }

    /** Makes the copies match the active mirrors. */
    void matchMirrors() {
        if (over || !grantedAtHome) {
            return;
        }
        List<Copy> before = copies;
        if (!before.isEmpty() || !claims.active().isEmpty()) {
            List<Copy> kept = new ArrayList<>();
            for (Session mirror : claims.active()) {
                if (mirror.connection().canStore(name)) {
                    kept.add(before.stream()
                            .filter(copy -> copy.mirror.equals(mirror))
                            .findAny()
                            .orElseGet(() -> new Copy(mirror)));
                }
            }
            copies = kept;
            before.stream()
                    .filter(copy -> !kept.contains(copy))
                    .forEach(copy -> copy.handle.release(0, false, new CompletableFuture<>()));
        }
        announceIfGranted();
    }

    private void announceIfGranted() {
        if (over || announced || copies.stream().anyMatch(copy -> !copy.granted)) {
            return;
        }
        announced = true;
        if (copies.isEmpty()
                || isValid(copies.getFirst().mirror.connection().loop().now())) {
            listener.granted();
        } else {
            failed(new LockUnavailableException("its grant ended while it was mirrored"));
        }
    }

    boolean isMirroredIn(Session mirror) {
        return over || !announced || copies.stream().allMatch(copy -> copy.granted || !copy.mirror.equals(mirror));
    }

    @Override
    public boolean isValid(long now) {
        for (Copy copy : copies) {
            if (copy.granted && !copy.handle.isValid(now) && copies.contains(copy)) {
                return false;
            }
        }
        return !over && home.isValid(now);
    }

    @Override
    public long token() {
        return home.token();
    }

    @Override
    public int firstPass() {
        return home.firstPass();
    }

    @Override
    public boolean showsToken() {
        return home.showsToken() && copies.isEmpty();
    }

    @Override
    public void update(Mode nextMode, String nextDetails, int passes, CompletableFuture<Void> done) {
        mode = nextMode;
        details = nextDetails;
        home.update(mode, details, passes, withCopies(done, (copy, copyDone) -> {
            if (copy.granted) {
                copy.handle.update(copyMode(), RivalCheck.markMirror(details), 0, copyDone);
            } else {
                copyDone.complete(null);
            }
        }));
    }

    @Override
    public void release(int passes, boolean inTurn, CompletableFuture<Void> done) {
        over = true;
        claims.forget(this);
        home.release(passes, inTurn, withCopies(done, (copy, copyDone) -> copy.handle.release(0, false, copyDone)));
    }

    /** Applies a step to each copy, and returns the future for the home store's part. All of them complete {@code done}. */
    private CompletableFuture<Void> withCopies(
            CompletableFuture<Void> done, BiConsumer<Copy, CompletableFuture<Void>> step) {
        if (copies.isEmpty()) {
            return done;
        }
        CompletableFuture<Void> atHome = new CompletableFuture<>();
        CompletableFuture<Void> all = atHome;
        for (Copy copy : copies) {
            CompletableFuture<Void> copyDone = new CompletableFuture<>();
            all = CompletableFuture.allOf(all, copyDone);
            step.accept(copy, copyDone);
        }
        Futures.after(all, () -> done.complete(null));
        return atHome;
    }

    /** A shared claim stands for a permit. It keeps out the other store's own permits, and every store has it. */
    private Mode copyMode() {
        return mode.isPermit() ? Mode.SHARED : mode;
    }

    @Override
    public void queued() {
        listener.queued();
    }

    @Override
    public void granted() {
        grantedAtHome = true;
        matchMirrors();
    }

    @Override
    public void busy() {
        listener.busy();
    }

    @Override
    public void failed(LockException cause) {
        if (!over) {
            over = true;
            listener.failed(cause);
        }
    }

    private final class Copy implements Listener {
        private final Session mirror;
        private final ClaimHandle handle;
        private volatile boolean granted;

        Copy(Session mirror) {
            this.mirror = mirror;
            this.handle = mirror.open(
                    new ClaimRequest(name, copyMode(), RivalCheck.markMirror(details), waits || announced, false),
                    RivalCheck.ofMirror(mirror.connection(), claims.useCase(), name, this));
        }

        @Override
        public void queued() {
            if (!announced && copies.contains(this)) {
                listener.queued();
            }
        }

        @Override
        public void granted() {
            granted = true;
            announceIfGranted();
        }

        @Override
        public void busy() {
            if (copies.contains(this)) {
                listener.busy();
            }
        }

        @Override
        public void failed(LockException cause) {
            if (copies.contains(this)) {
                MirroredClaim.this.failed(cause);
            }
        }
    }
}
