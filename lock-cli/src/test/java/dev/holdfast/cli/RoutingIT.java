package dev.holdfast.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockConfigException;
import dev.holdfast.testbed.Deployment;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** {@code holdfast run --url}, with no use cases, beside an application that locks {@code pay:*} in a second store. */
class RoutingIT {
    private static final Duration WAIT = Duration.ofMinutes(2);

    @RegisterExtension
    final Cli cli = new Cli();

    @AutoClose
    private final Deployment general = Store.REDIS.start();

    @AutoClose
    private final Deployment payments = Store.ETCD.start();

    @Test
    void nodesKeepTheirHoldsAndStartAndLockWhileABareRunIsConnected() throws Exception {
        try (LockClient node = startNode();
                Hold payment = node.lock("pay:1").acquire(WAIT);
                Hold order = node.lock("order:1").acquire(WAIT)) {
            List<Cli.Run> runs = List.of(hold(general, "backup"), hold(payments, "report"));
            assertLocksInBothStores(node);
            try (LockClient newNode = startNode()) {
                assertLocksInBothStores(newNode);
            }
            for (Cli.Run run : runs) {
                run.input("").exits(0);
            }
            assertThat(List.of(payment, order)).allMatch(Hold::isValid);
        }
    }

    @Test
    @Tag("long")
    void aBareRunIsRefusedANameThatANodeHoldsInTheOtherStore() throws InterruptedException {
        try (LockClient node = startNode();
                Hold payment = node.lock("pay:1").acquire(WAIT);
                Hold order = node.lock("order:1").acquire(WAIT)) {
            assertRefused(general, "pay:1");
            assertRefused(payments, "order:1");
            assertThat(List.of(payment, order)).allMatch(Hold::isValid);
            assertLocksInBothStores(node);
        }
    }

    @Test
    @Tag("long")
    void aBareRunInTheWrongStoreKeepsNodesFromThatNameAloneAndOnlyWhileItRuns()
            throws IOException, InterruptedException {
        try (LockClient node = startNode()) {
            Cli.Run run = hold(general, "pay:1");
            try (LockClient newNode = startNode()) {
                for (LockClient each : List.of(node, newNode)) {
                    assertThatExceptionOfType(LockConfigException.class)
                            .isThrownBy(() -> each.lock("pay:1").acquire(WAIT))
                            .withMessageContaining("pid " + run.process().pid());
                    assertLocksInBothStores(each);
                }
            }
            run.input("").exits(0);
            try (Hold payment = node.lock("pay:1").acquire(WAIT)) {
                assertThat(payment.isValid()).isTrue();
            }
        }
    }

    private LockClient startNode() {
        return LockClient.builder()
                .url(general.url())
                .set("holdfast.use.pay.names", "pay:*")
                .set("holdfast.use.pay.url", payments.url())
                .build();
    }

    /** Holds a lock until the command's input ends. */
    private Cli.Run hold(Deployment store, String name) {
        return cli.start("run", name, "--url", store.url(), "--wait", "2m", "--", "sh", "-c", "echo started; cat")
                .awaitOutput("started");
    }

    private void assertRefused(Deployment store, String name) {
        Cli.Run run = cli.run("run", name, "--url", store.url(), "--wait", "2m", "--", "echo", "ran");
        assertThat(run.exits(78).out()).isEmpty();
        assertThat(run.notes().getLast()).contains("route lock '" + name + "' differently");
    }

    private static void assertLocksInBothStores(LockClient node) throws InterruptedException {
        for (String name : List.of("pay:2", "order:2")) {
            try (Hold hold = node.lock(name).acquire(WAIT)) {
                assertThat(hold.isValid()).as(name).isTrue();
            }
        }
    }
}
