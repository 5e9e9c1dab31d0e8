package dev.holdfast.engine;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A lock on one name, in any mode. */
final class NameLock extends BaseLock {
    private final Route route;
    private final Ask ask;

    NameLock(Client client, Route route, Ask ask) {
        super(client, ask.terms());
        this.route = route;
        this.ask = ask;
    }

    /** The calling thread's own hold again, as a part of a composite lock. */
    @Nullable
    OpenHold reenter() {
        return route.reenter(ask, true);
    }

    /** It never re-enters: a composite lock that should calls {@link #reenter} itself, on the owner's thread. */
    @Override
    CompletableFuture<Optional<OpenHold>> claim(long waitNanos, @Nullable Thread owner) {
        return new AsyncWaiter(route, ask, waitNanos, owner).start();
    }

    @Override
    Optional<OpenHold> take(long waitNanos, boolean interruptible) throws InterruptedException {
        OpenHold again = route.reenter(ask, false);
        return again != null ? Optional.of(again) : new BlockingWaiter(route, ask, waitNanos).await(interruptible);
    }

    @Override
    NameLock with(HoldTerms other) {
        return new NameLock(client, route, new Ask(ask.name(), ask.mode(), ask.fair(), other));
    }

    @Override
    Object identity() {
        return List.of(ask.name(), ask.mode());
    }

    @Override
    public String toString() {
        return "lock " + ask.name() + " on " + route.link;
    }
}
