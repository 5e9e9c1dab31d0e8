package dev.holdfast.flashsale;

import dev.holdfast.testbed.LocalProcess;
import dev.holdfast.testbed.PostgresServer;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** Two instances of the packaged service, and their buyers. The {@code run} script starts it, and so do the tests. */
public final class Sale implements AutoCloseable {
    static final int STOCK = 50;
    static final int BUYERS = 200;
    static final int DOUBLE_CLICKS = 50;
    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    final List<LocalProcess> instances;
    final JdbcClient sql;

    /** What the buyers were told, and what the database then holds. */
    record Result(Map<String, Long> answers, int orders, int buyersServed, int remaining, int pageRebuilds) {
        boolean isRight() {
            return orders == STOCK
                    && buyersServed == STOCK
                    && remaining == 0
                    && pageRebuilds == 1
                    && answers.getOrDefault("ORDERED", 0L) == STOCK;
        }
    }

    Sale(String databaseUrl, String lockUrl) {
        sql = JdbcClient.create(new DriverManagerDataSource(databaseUrl));
        instances = Stream.of("a", "b")
                .map(name -> instance(name, databaseUrl, lockUrl))
                .toList();
        try {
            instances.forEach(LocalProcess::launch);
            instances.forEach(LocalProcess::awaitReady);
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    public static void main(String[] arguments) {
        Result result;
        try (PostgresServer database = PostgresServer.start()) {
            System.out.println("Starting two instances...");
            try (Sale sale = new Sale(database.url(), arguments.length > 0 ? arguments[0] : database.url())) {
                System.out.printf(
                        "Sending %d buyers at a stock of %d; %d of them click twice.%n", BUYERS, STOCK, DOUBLE_CLICKS);
                result = sale.sendBuyers();
                System.out.println("Answers:       " + result.answers());
                System.out.println("Orders:        " + result.orders() + ", by " + result.buyersServed() + " buyers");
                System.out.println("Stock left:    " + result.remaining());
                System.out.println("Page rebuilds: " + result.pageRebuilds());
                System.out.println("Sales reports: " + sale.number("SELECT COUNT(*) FROM sales_reports"));
            }
        }
        System.out.println(result.isRight() ? "The sale is right." : "THE SALE IS WRONG.");
        System.exit(result.isRight() ? 0 : 1);
    }

    /** All buyers look at the page at once, and then all buy at once. A second click goes to the other instance. */
    Result sendBuyers() {
        List<CompletableFuture<String>> pages = new ArrayList<>();
        for (int buyer = 0; buyer < BUYERS; buyer++) {
            pages.add(send("GET", instances.get(buyer % 2), "/items/sneakers"));
        }
        pages.forEach(CompletableFuture::join);
        List<CompletableFuture<String>> clicks = new ArrayList<>();
        for (int buyer = 0; buyer < BUYERS; buyer++) {
            for (int click = 0; click < (buyer < DOUBLE_CLICKS ? 2 : 1); click++) {
                clicks.add(send("POST", instances.get((buyer + click) % 2), "/items/sneakers/orders/buyer-" + buyer));
            }
        }
        Map<String, Long> answers = clicks.stream()
                .collect(Collectors.groupingBy(CompletableFuture::join, TreeMap::new, Collectors.counting()));
        return new Result(
                answers,
                number("SELECT COUNT(*) FROM orders"),
                number("SELECT COUNT(DISTINCT buyer) FROM orders"),
                number("SELECT remaining FROM stock"),
                number("SELECT COUNT(*) FROM page_cache"));
    }

    int number(String query) {
        return sql.sql(query).query(Integer.class).single();
    }

    static CompletableFuture<String> send(String method, LocalProcess server, String path) {
        HttpRequest request = HttpRequest.newBuilder(URI.create("http://" + server.address() + path))
                .method(method, HttpRequest.BodyPublishers.noBody())
                .timeout(Duration.ofMinutes(2))
                .build();
        return HTTP.sendAsync(request, HttpResponse.BodyHandlers.ofString()).thenApply(HttpResponse::body);
    }

    private static LocalProcess instance(String name, String databaseUrl, String lockUrl) {
        LocalProcess instance = new LocalProcess("flash-sale-" + name);
        return instance.environment("HOLDFAST_URL", lockUrl)
                .environment("SPRING_DATASOURCE_URL", databaseUrl)
                .command(Path.of(System.getProperty("java.home"), "bin", "java"))
                .command("-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")
                .command("-jar", Path.of("target/flash-sale.jar").toAbsolutePath())
                .command("--server.address=127.0.0.1", "--server.port=" + instance.port())
                .command("--server.tomcat.basedir=.")
                .closeWith("TERM")
                .readyWhenLogged("Started FlashSale");
    }

    @Override
    public void close() {
        instances.parallelStream().forEach(LocalProcess::close);
    }
}
