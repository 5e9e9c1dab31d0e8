package dev.holdfast.engine;

import dev.holdfast.LockException;
import dev.holdfast.config.UseCase;
import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Name;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The claims of a use case whose client has other stores too, where they may need a {@link Mirror}. */
final class MirroredClaims implements Claims, Mirror.Source {
    private final UseCase useCase;
    private final Claims home;
    private final List<Mirror> mirrors = new ArrayList<>();
    private final Set<MirroredTicket> open = new LinkedHashSet<>();
    private List<Mirror> active = List.of();

    private MirroredClaims(UseCase useCase, Claims home) {
        this.useCase = useCase;
        this.home = home;
    }

    /** Adds a mirror for each store in {@code all} that {@code home} does not use. With none, it returns {@code home}. */
    static Claims of(UseCase useCase, Claims home, List<Session> all) {
        MirroredClaims claims = new MirroredClaims(useCase, home);
        List<String> homeIds = home.sessions().stream().map(Session::storeId).toList();
        Set<String> seen = new LinkedHashSet<>(homeIds);
        for (Session other : all) {
            if (seen.add(other.storeId())) {
                Mirror mirror = new Mirror(other, useCase.scope(), homeIds, claims);
                claims.mirrors.add(mirror);
                other.add(mirror);
            }
        }
        claims.changed();
        return claims.mirrors.isEmpty() ? home : claims;
    }

    UseCase useCase() {
        return useCase;
    }

    List<Mirror> active() {
        return active;
    }

    void forget(MirroredTicket ticket) {
        open.remove(ticket);
    }

    @Override
    public void changed() {
        active = mirrors.stream().filter(Mirror::isActive).toList();
        List.copyOf(open).forEach(MirroredTicket::matchMirrors);
    }

    @Override
    public boolean isMirroredIn(Mirror mirror) {
        return open.stream().allMatch(ticket -> ticket.isMirroredIn(mirror));
    }

    @Override
    public Ticket open(Name name, Mode mode, String details, boolean waits, boolean inTurn, Ticket.Owner owner) {
        MirroredTicket ticket = new MirroredTicket(
                this, name, mode, details, waits, owner, leg -> home.open(name, mode, details, waits, inTurn, leg));
        open.add(ticket);
        return ticket;
    }

    @Override
    public @Nullable LockException trouble(Name name, long now) {
        LockException trouble = home.trouble(name, now);
        for (Mirror mirror : active) {
            trouble = trouble != null ? trouble : mirror.session().trouble(name, now);
        }
        return trouble;
    }

    @Override
    public List<Session> sessions() {
        return home.sessions();
    }

    @Override
    public List<Link> deciding() {
        return Stream.concat(home.deciding().stream(), active.stream().map(mirror -> mirror.session().link))
                .toList();
    }

    @Override
    public void tick(long now) {
        home.tick(now);
    }
}
