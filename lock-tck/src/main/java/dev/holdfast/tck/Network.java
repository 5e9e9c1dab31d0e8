package dev.holdfast.tck;

import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;

/** All that lies between one client and its store. The methods mean what {@link FaultProxy}'s do. */
interface Network extends AutoCloseable {
    void impose(Fault fault);

    void delay(Duration delay);

    void heal();

    @Override
    void close();

    enum Fault {
        CUT,
        CUT_REQUESTS,
        CUT_REPLIES,
        DROP_REPLIES,
        REFUSE
    }

    /** One proxy for each server. */
    record Proxies(List<FaultProxy> proxies) implements Network {
        @Override
        public void impose(Fault fault) {
            Consumer<FaultProxy> action = switch (fault) {
                case CUT -> FaultProxy::cut;
                case CUT_REQUESTS -> FaultProxy::cutRequests;
                case CUT_REPLIES -> FaultProxy::cutReplies;
                case DROP_REPLIES -> FaultProxy::dropReplies;
                case REFUSE -> FaultProxy::refuse;
            };
            proxies.forEach(action);
        }

        @Override
        public void delay(Duration delay) {
            proxies.forEach(proxy -> proxy.delay(delay));
        }

        @Override
        public void heal() {
            proxies.forEach(FaultProxy::heal);
        }

        @Override
        public void close() {
            proxies.forEach(FaultProxy::close);
        }
    }
}
