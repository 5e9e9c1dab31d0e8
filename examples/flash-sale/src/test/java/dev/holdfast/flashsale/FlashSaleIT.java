package dev.holdfast.flashsale;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.testbed.Deployment;
import dev.holdfast.testbed.EtcdServer;
import dev.holdfast.testbed.LocalProcess;
import dev.holdfast.testbed.MariaDbServer;
import dev.holdfast.testbed.PostgresServer;
import dev.holdfast.testbed.RedisServer;
import dev.holdfast.testbed.ZooKeeperServer;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** The same jar on each backend. Only {@code holdfast.url} differs. */
class FlashSaleIT {
    private static final Duration PATIENCE = Duration.ofSeconds(90);

    @Test
    void sellsExactlyItsStockOnRedisWhilePrometheusWatches() throws Exception {
        try (PostgresServer database = PostgresServer.start();
                RedisServer redis = RedisServer.start();
                Sale sale = new Sale(database.url(), redis.url());
                Prometheus prometheus = new Prometheus(sale.instances)) {
            prometheus.awaitReady();
            eventually(() -> assertThat(prometheus.query("holdfast_available")).containsExactly(1.0, 1.0));
            sellsExactlyItsStock(sale);
            reportsOnceInEachPeriod(sale);
            showsAnotherNodesLock(sale.instances.get(0), redis.url());
            theFenceRefusesAStaleToken(sale);
            everyQueryFindsItsSeries(prometheus);
        }
    }

    static Stream<Named<Supplier<Deployment>>> otherStores() {
        return Stream.of(
                Named.of("ZooKeeper", ZooKeeperServer::start),
                Named.of("etcd", EtcdServer::start),
                Named.of("MariaDB", MariaDbServer::start),
                Named.of("PostgreSQL", PostgresServer::start));
    }

    @Tag("long")
    @ParameterizedTest
    @MethodSource("otherStores")
    void sellsExactlyItsStockOn(Supplier<Deployment> start) {
        try (PostgresServer database = PostgresServer.start();
                Deployment store = start.get();
                Sale sale = new Sale(database.url(), store.url())) {
            sellsExactlyItsStock(sale);
            reportsOnceInEachPeriod(sale);
        }
    }

    private static void sellsExactlyItsStock(Sale sale) {
        Sale.Result result = sale.sendBuyers();
        assertThat(result).isEqualTo(new Sale.Result(result.answers(), 50, 50, 0, 1));
        assertThat(result.answers()).containsEntry("ORDERED", 50L);
        assertThat(result.answers().keySet()).isSubsetOf("ORDERED", "ALREADY_ORDERED", "SOLD_OUT");
        assertThat(result.isRight()).isTrue();
    }

    /** Both instances fire every three seconds. A late run may slip into the next period, but none comes on top. */
    private static void reportsOnceInEachPeriod(Sale sale) {
        String reports = "SELECT COUNT(*) FROM sales_reports";
        long start = System.nanoTime();
        int before = sale.number(reports);
        eventually(() -> assertThat(sale.number(reports)).isGreaterThanOrEqualTo(before + 3));
        int runs = sale.number(reports) - before;
        assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(Duration.ofSeconds(2L * (runs - 2)));
    }

    private static void showsAnotherNodesLock(LocalProcess instance, String url) throws InterruptedException {
        try (LockClient client = LockClient.connect(url);
                Hold hold = client.lock("audit:1").acquire(PATIENCE)) {
            JsonNode listing = JsonMapper.shared()
                    .readTree(Sale.send("GET", instance, "/actuator/locks?prefix=audit")
                            .join());
            assertThat(listing.at("/locks/0/holders/0/token").asLong()).isEqualTo(hold.token());
            assertThat(Sale.send("GET", instance, "/actuator/locks").join()).contains("audit:1");
            assertThat(Sale.send("GET", instance, "/actuator/health").join()).contains("UP");
        }
    }

    private static void theFenceRefusesAStaleToken(Sale sale) {
        sale.sql.sql("UPDATE stock SET remaining = 1").update();
        sale.sql
                .sql("UPDATE holdfast_fence SET token = ?")
                .param(Long.MAX_VALUE)
                .update();
        assertThat(Sale.send("POST", sale.instances.get(0), "/items/sneakers/orders/late")
                        .join())
                .isEqualTo("TRY_AGAIN");
        assertThat(sale.number("SELECT remaining FROM stock")).isEqualTo(1);
    }

    private static void everyQueryFindsItsSeries(Prometheus prometheus) {
        JsonNode dashboard = JsonMapper.shared().readTree(Prometheus.MONITORING.resolve("grafana-dashboard.json"));
        List<String> panels = dashboard.findValuesAsString("expr").stream()
                .map(query -> query.replace("$job", "flash-sale")
                        .replace("$use_case", "default")
                        .replace("$__rate_interval", "5m"))
                .toList();
        List<String> variables = dashboard.get("templating").findValuesAsString("query").stream()
                .filter(query -> query.startsWith("label_values"))
                .map(query -> query.replaceAll("label_values\\((\\w+), (\\w+)\\)", "$1{$2!=''}"))
                .toList();
        // A healthy service crosses no threshold, so each rule must give a number once its threshold is cut off.
        JsonNode rules = prometheus.get("rules");
        List<String> alerts = rules.findValuesAsString("query").stream()
                .map(query -> query.replaceFirst(" (>|==) \\d+$", ""))
                .toList();
        for (List<String> queries : List.of(panels, variables, alerts)) {
            assertThat(queries).isNotEmpty();
            queries.forEach(query -> eventually(() ->
                    assertThat(prometheus.query(query)).as(query).isNotEmpty().noneMatch(value -> value.isNaN())));
        }
        assertThat(rules.findValuesAsString("health")).containsOnly("ok");
        eventually(() -> assertThat(
                        prometheus.query("sum(holdfast_acquired_total)").get(0))
                .isGreaterThan(Sale.BUYERS + Sale.DOUBLE_CLICKS));
        assertThat(prometheus.query("ALERTS{severity='critical', alertstate='firing'}"))
                .isEmpty();
    }

    private static void eventually(ThrowingRunnable assertion) {
        Awaitility.await().pollDelay(Duration.ZERO).atMost(PATIENCE).untilAsserted(assertion);
    }
}
