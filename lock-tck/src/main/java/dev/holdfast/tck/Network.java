package dev.holdfast.tck;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/** All that lies between one client and its store. The methods mean what {@link FaultProxy}'s do. */
interface Network extends AutoCloseable {
    void impose(Fault fault);

    void delay(Duration delay);

    /** Resets the open connections, and leaves the next attempt to connect unanswered. */
    void resetAndIgnoreOneDial();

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
        public void resetAndIgnoreOneDial() {
            AtomicBoolean once = new AtomicBoolean(true);
            proxies.forEach(proxy -> proxy.ignoreConnectionsWhen(() -> once.getAndSet(false)));
            proxies.forEach(FaultProxy::reset);
        }

        /** Ends every fault and connection, and gives each proxy a new server. */
        void moveTo(List<String> endpoints) {
            impose(Fault.REFUSE);
            for (int i = 0; i < proxies.size(); i++) {
                proxies.get(i).moveTo(endpoints.get(i));
            }
            heal();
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
