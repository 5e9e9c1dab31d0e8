package dev.holdfast.tck;

import dev.holdfast.LockClient;
import dev.holdfast.tck.Network.Fault;
import java.util.List;
import java.util.Map;

/** A second store, which shares nothing with the one under test. */
sealed interface OtherStore {
    static OtherStore of(Subject subject) {
        return subject.kit
                .otherUrl()
                .filter(url -> subject.hasNetwork())
                .<OtherStore>map(url -> new Served(subject, url))
                .orElseGet(() -> new Simulated(subject));
    }

    /** For a client of the other store. */
    LockClient.Builder builder(String namespace);

    /** For a client whose URL lists servers of both stores. */
    LockClient.Builder builderForBoth(String namespace);

    /** A way to the store under test, which can be made to lead to the other. */
    Address address(String namespace);

    /**
     * A client's address for its store.
     *
     * @param move ends the open connections and every fault, and sends new connections to the other store
     */
    record Address(Subject.Route route, Runnable move) {}

    /** The servers at {@link LockTck#otherUrl}. */
    record Served(Subject subject, String url) implements OtherStore {
        @Override
        public LockClient.Builder builder(String namespace) {
            return subject.builder(namespace).url(url);
        }

        @Override
        public LockClient.Builder builderForBoth(String namespace) {
            String first = subject.kit.endpoints().getFirst();
            String both = first + "," + LockTck.endpointsIn(url).getFirst();
            return subject.builder(namespace).url(LockTck.replaceEndpoints(subject.kit.url(), Map.of(first, both)));
        }

        @Override
        public Address address(String namespace) {
            List<String> others = LockTck.endpointsIn(url);
            if (others.size() != subject.kit.endpoints().size()) {
                throw new AssertionError("otherUrl() must list one host:port for each of the endpoints()");
            }
            Subject.Route route = subject.route(namespace);
            return new Address(route, () -> ((Network.Proxies) route.network()).moveTo(others));
        }
    }

    /** Another namespace of the same servers stands in for it. */
    record Simulated(Subject subject) implements OtherStore {
        @Override
        public LockClient.Builder builder(String namespace) {
            return subject.builder(MovableBackend.otherNamespace(namespace));
        }

        @Override
        public LockClient.Builder builderForBoth(String namespace) {
            return subject.builder(
                    namespace, new Tap(new MovableBackend(subject.backend, Map.of("a:1", "one", "b:1", "other"))));
        }

        @Override
        public Address address(String namespace) {
            MovableBackend backend = new MovableBackend(subject.backend, Map.of());
            Tap tap = new Tap(backend);
            return new Address(new Subject.Route(subject.builder(namespace, tap), tap, tap), () -> {
                tap.impose(Fault.REFUSE);
                backend.move();
                tap.heal();
            });
        }
    }
}
