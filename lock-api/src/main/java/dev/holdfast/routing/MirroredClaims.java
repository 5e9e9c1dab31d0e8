package dev.holdfast.routing;

import static java.util.Objects.requireNonNull;

import dev.holdfast.LockException;
import dev.holdfast.claim.ClaimHandle;
import dev.holdfast.claim.ClaimRequest;
import dev.holdfast.claim.ClaimSource;
import dev.holdfast.config.UseCase;
import dev.holdfast.session.Mirror;
import dev.holdfast.session.Session;
import dev.holdfast.spi.Name;
import dev.holdfast.store.StoreConnection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The claims of a use case whose client has other stores too, where they may need a {@link Mirror}. */
public final class MirroredClaims implements ClaimSource, Mirror.Source {
    private final UseCase useCase;
    private final ClaimSource home;
    private final Map<Mirror, Session> mirrors = new LinkedHashMap<>();
    private final Set<MirroredClaim> open = new LinkedHashSet<>();
    private List<Session> active = List.of();

    private MirroredClaims(UseCase useCase, ClaimSource home) {
        this.useCase = useCase;
        this.home = home;
    }

    /**
     * Adds a mirror for each store in {@code all} that is not among the use case's {@code own}. With none, it returns
     * {@code home}.
     */
    public static ClaimSource of(UseCase useCase, ClaimSource home, List<Session> own, List<Session> all) {
        MirroredClaims claims = new MirroredClaims(useCase, home);
        List<String> homeIds =
                own.stream().map(session -> session.control().id()).toList();
        Set<String> seen = new LinkedHashSet<>(homeIds);
        for (Session other : all) {
            if (seen.add(other.control().id())) {
                Mirror mirror = new Mirror(useCase.scope(), homeIds, claims);
                claims.mirrors.put(mirror, other);
                other.add(mirror);
            }
        }
        claims.changed();
        return claims.mirrors.isEmpty() ? home : claims;
    }

    UseCase useCase() {
        return useCase;
    }

    /** The stores in which names are mirrored now. */
    List<Session> active() {
        return active;
    }

    void forget(MirroredClaim claim) {
        open.remove(claim);
    }

    @Override
    public void changed() {
        active = mirrors.keySet().stream()
                .filter(Mirror::isActive)
                .map(mirrors::get)
                .toList();
        List.copyOf(open).forEach(MirroredClaim::matchMirrors);
    }

    @Override
    public boolean isMirroredIn(Mirror mirror) {
        Session store = requireNonNull(mirrors.get(mirror));
        return open.stream().allMatch(claim -> claim.isMirroredIn(store));
    }

    @Override
    public ClaimHandle open(ClaimRequest request, ClaimHandle.Listener listener) {
        MirroredClaim claim = new MirroredClaim(this, home, request, listener);
        open.add(claim);
        return claim;
    }

    @Override
    public @Nullable LockException trouble(Name name, long now) {
        LockException trouble = home.trouble(name, now);
        for (Session mirror : active) {
            trouble = trouble != null ? trouble : mirror.trouble(name, now);
        }
        return trouble;
    }

    @Override
    public LockException lapse() {
        return home.lapse();
    }

    @Override
    public boolean isAvailable(long now) {
        return home.isAvailable(now);
    }

    @Override
    public List<StoreConnection> deciding() {
        return Stream.concat(home.deciding().stream(), active.stream().map(Session::connection))
                .toList();
    }
}
