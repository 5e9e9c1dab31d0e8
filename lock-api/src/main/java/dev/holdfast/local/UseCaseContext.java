package dev.holdfast.local;

import dev.holdfast.LockEvent;
import dev.holdfast.LockException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.claim.ClaimSource;
import dev.holdfast.config.UseCase;
import dev.holdfast.runtime.EngineLoop;
import dev.holdfast.spi.Name;
import dev.holdfast.store.StoreConnection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the locks of one use case share: the loop, the listeners, and the stores that the client is connected to now. */
public final class UseCaseContext {
    private final UseCase useCase;
    private final EngineLoop loop;
    private final Events events;
    private volatile List<StoreConnection> stores;
    private @Nullable ClaimSource source;

    UseCaseContext(UseCase useCase, EngineLoop loop, Events events, List<StoreConnection> stores) {
        this.useCase = useCase;
        this.loop = loop;
        this.events = events;
        this.stores = stores;
    }

    /** The use case's configuration. */
    public UseCase useCase() {
        return useCase;
    }

    /** The client's loop. */
    public EngineLoop loop() {
        return loop;
    }

    /** The store of the use case's {@code url}. */
    public StoreConnection store() {
        return stores.getFirst();
    }

    /** Refuses a name that one of the use case's stores cannot hold. */
    public void checkName(Name name) {
        for (StoreConnection connection : stores) {
            connection.store().checkName(name);
        }
    }

    /** The stores that decide now. The first gives the tokens. */
    public List<StoreConnection> deciding() {
        return loop.call(() -> source == null ? stores : source.deciding());
    }

    /** How long a lost hold's claim is kept at most, so that its work can stop before a rival starts. */
    public long lingerNanos() {
        return Math.min(useCase.store().closeWait().toNanos(), store().leaseNanos() / 2);
    }

    long now() {
        return loop.now();
    }

    // From here on, in the engine loop.

    /** Null while the client connects again. */
    @Nullable
    ClaimSource source() {
        assert loop.isCurrent();
        return source;
    }

    void attach(ClaimSource next, List<StoreConnection> connections) {
        source = next;
        stores = connections;
    }

    void detach() {
        source = null;
    }

    String details(Asker asker) {
        return store().details(asker.threadName(), asker.spec().options().label(), asker.sinceMillis());
    }

    void emit(LockEvent.Type type, LockSpec spec, long nanos) {
        if (events.isWanted()) {
            events.emit(useCase, type, spec.kind(), spec.name().text(), nanos);
        }
    }

    static LockException reconnecting() {
        return new LockUnavailableException("the client met an error of its own, and is connecting again");
    }
}
