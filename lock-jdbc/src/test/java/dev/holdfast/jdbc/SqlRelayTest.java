package dev.holdfast.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Whole clients in tight loops on one name, where places are kept, taken and removed all the time. */
class SqlRelayTest {
    private static final int CLIENTS = 4;

    @ParameterizedTest
    @EnumSource(Db.class)
    void everyClientHasTurnsWithRisingTokensOnThreeConnections(Db db) throws Exception {
        String url = db.fresh();
        String connections = db.pick(
                "information_schema.processlist WHERE db = DATABASE() AND id <> CONNECTION_ID()",
                "pg_stat_activity WHERE datname = current_database() AND application_name = 'holdfast'");
        AtomicInteger inside = new AtomicInteger();
        AtomicInteger unserved = new AtomicInteger(CLIENTS);
        AtomicLong lastToken = new AtomicLong();
        List<LockClient> clients = IntStream.range(0, CLIENTS)
                .mapToObj(i -> Db.client(url).build())
                .toList();
        try {
            Db.together(clients.stream()
                    .<Callable<Boolean>>map(client -> () -> {
                        // Nobody stops until all have had their cycles, so a client that starved would time out.
                        try {
                            for (int cycle = 1; unserved.get() > 0; cycle++) {
                                boolean fair = client.equals(clients.getFirst()) && cycle % 50 == 0;
                                try (Hold hold =
                                        (fair ? client.fairLock("a") : client.lock("a")).acquire(Db.PATIENCE)) {
                                    assertThat(inside.incrementAndGet()).isOne();
                                    assertThat(lastToken.getAndSet(hold.token()))
                                            .isLessThan(hold.token());
                                    inside.decrementAndGet();
                                }
                                unserved.addAndGet(cycle == 200 ? -1 : 0);
                            }
                        } finally {
                            unserved.set(0);
                        }
                        return true;
                    })
                    .toList());
            // A client has a fourth for a moment, when it checks its address.
            await().untilAsserted(() -> assertThat(Db.count(url, connections)).isBetween((long) CLIENTS, 3L * CLIENTS));
        } finally {
            clients.forEach(LockClient::close);
        }
        assertThat(Db.count(url, "holdfast_lock WHERE name = 'default/a' AND seq > 1"))
                .isZero();
    }
}
