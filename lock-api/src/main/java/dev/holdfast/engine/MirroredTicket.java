package dev.holdfast.engine;

import dev.holdfast.LockException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Name;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Function;

/**
 * A claim in its use case's own store, and once that is granted, a copy in each active {@link Mirror}. The owner hears of
 * the grant when all are granted. A mirror that starts later gets its copy while the hold goes on.
 */
final class MirroredTicket implements Ticket, Ticket.Owner {
    private final MirroredClaims claims;
    private final Name name;
    private final boolean waits;
    private final Owner owner;
    private final Ticket home;
    private Mode mode;
    private String details;
    private volatile List<Copy> copies = List.of();
    private boolean grantedAtHome;
    private boolean announced;
    private volatile boolean over;

    MirroredTicket(
            MirroredClaims claims,
            Name name,
            Mode mode,
            String details,
            boolean waits,
            Owner owner,
            Function<Owner, Ticket> openAtHome) {
        this.claims = claims;
        this.name = name;
        this.mode = mode;
        this.details = details;
        this.waits = waits;
        this.owner = owner;
        this.home = openAtHome.apply(this);
    }

    /** Makes the copies match the active mirrors. */
    void matchMirrors() {
        if (over || !grantedAtHome) {
            return;
        }
        List<Copy> before = copies;
        if (!before.isEmpty() || !claims.active().isEmpty()) {
            List<Copy> kept = new ArrayList<>();
            for (Mirror mirror : claims.active()) {
                if (mirror.session().canStore(name)) {
                    kept.add(before.stream()
                            .filter(copy -> copy.mirror.equals(mirror))
                            .findAny()
                            .orElseGet(() -> new Copy(mirror)));
                }
            }
            copies = kept;
            before.stream()
                    .filter(copy -> !kept.contains(copy))
                    .forEach(copy -> copy.ticket.release(0, false, new CompletableFuture<>()));
        }
        announceIfGranted();
    }

    private void announceIfGranted() {
        if (over || announced || copies.stream().anyMatch(copy -> !copy.granted)) {
            return;
        }
        announced = true;
        if (copies.isEmpty()
                || isValid(copies.getFirst().mirror.session().link.scheduler.nanoTime())) {
            owner.granted();
        } else {
            failed(new LockUnavailableException("its grant ended while it was mirrored"));
        }
    }

    boolean isMirroredIn(Mirror mirror) {
        return over || !announced || copies.stream().allMatch(copy -> copy.granted || !copy.mirror.equals(mirror));
    }

    @Override
    public boolean isValid(long now) {
        for (Copy copy : copies) {
            if (copy.granted && !copy.ticket.isValid(now) && copies.contains(copy)) {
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
                copy.ticket.update(copyMode(), RivalCheck.markMirror(details), 0, copyDone);
            } else {
                copyDone.complete(null);
            }
        }));
    }

    @Override
    public void release(int passes, boolean inTurn, CompletableFuture<Void> done) {
        over = true;
        claims.forget(this);
        home.release(passes, inTurn, withCopies(done, (copy, copyDone) -> copy.ticket.release(0, false, copyDone)));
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
        Stages.after(all, () -> done.complete(null));
        return atHome;
    }

    /** A shared claim stands for a permit. It keeps out the other store's own permits, and every store has it. */
    private Mode copyMode() {
        return mode.isPermit() ? Mode.SHARED : mode;
    }

    @Override
    public void queued() {
        owner.queued();
    }

    @Override
    public void granted() {
        grantedAtHome = true;
        matchMirrors();
    }

    @Override
    public void busy() {
        owner.busy();
    }

    @Override
    public void failed(LockException cause) {
        if (!over) {
            over = true;
            owner.failed(cause);
        }
    }

    private final class Copy implements Owner {
        final Mirror mirror;
        final Ticket ticket;
        volatile boolean granted;

        Copy(Mirror mirror) {
            this.mirror = mirror;
            Session session = mirror.session();
            this.ticket = session.open(
                    name,
                    copyMode(),
                    RivalCheck.markMirror(details),
                    waits || announced,
                    false,
                    RivalCheck.ofMirror(session, claims.useCase(), name, this));
        }

        @Override
        public void queued() {
            if (!announced && copies.contains(this)) {
                owner.queued();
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
                owner.busy();
            }
        }

        @Override
        public void failed(LockException cause) {
            if (copies.contains(this)) {
                MirroredTicket.this.failed(cause);
            }
        }
    }
}
