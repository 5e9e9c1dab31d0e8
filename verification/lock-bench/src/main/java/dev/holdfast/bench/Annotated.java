package dev.holdfast.bench;

import dev.holdfast.LockClient;
import dev.holdfast.micrometer.LockMetrics;
import dev.holdfast.spring.HoldfastAutoConfiguration;
import dev.holdfast.spring.Locked;
import dev.holdfast.testbed.RedisServer;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.core.env.MapPropertySource;

/**
 * What {@code @Locked} with metrics on adds to a lone lock and release on Redis. The difference is smaller than a
 * machine's drift, so the two take short turns. A turn is longer than the delay of the metrics, so it pays for them.
 */
final class Annotated {
    private static final long TURN_NANOS = Duration.ofMillis(200).toNanos();

    private long lastId;

    private Annotated() {}

    static class Orders {
        @Locked(value = "'order:' + #id", waitFor = "10m")
        void update(long id) {}
    }

    private interface Cycle {
        void run(long id) throws InterruptedException;
    }

    /** The mean nanoseconds of a cycle of each. */
    private record Round(double plain, double annotated) {}

    static String measure(Options options) throws InterruptedException {
        try (RedisServer redis = RedisServer.start();
                LockClient locks = LockClient.connect(redis.url());
                AnnotationConfigApplicationContext spring = new AnnotationConfigApplicationContext()) {
            spring.getEnvironment()
                    .getPropertySources()
                    .addFirst(new MapPropertySource("bench", Map.of("holdfast.url", redis.url())));
            spring.register(HoldfastAutoConfiguration.class, Orders.class);
            spring.refresh();
            MeterRegistry meters = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
            spring.getBean(LockMetrics.class).bindTo(meters);

            Cycle plain = id -> locks.lock("order:" + id).acquire(Holdfast.WAIT).close();
            Cycle annotated = spring.getBean(Orders.class)::update;
            Annotated run = new Annotated();
            run.round(plain, annotated, options.warmUp.multipliedBy(2));
            List<Round> rounds = new ArrayList<>();
            for (int i = 0; i < options.repeats; i++) {
                rounds.add(run.round(plain, annotated, options.length));
            }
            if (meters.get("holdfast.acquired")
                            .tag("kind", "exclusive")
                            .counter()
                            .count()
                    == 0) {
                throw new IllegalStateException("The annotated method was not counted as taking a lock");
            }
            return table(rounds);
        }
    }

    private Round round(Cycle plain, Cycle annotated, Duration length) throws InterruptedException {
        long pairs = Math.max(1, length.toNanos() / TURN_NANOS / 2);
        double plainSum = 0;
        double annotatedSum = 0;
        for (long i = 0; i < pairs; i++) {
            plainSum += turn(plain);
            annotatedSum += turn(annotated) + turn(annotated);
            plainSum += turn(plain);
        }
        return new Round(plainSum / pairs / 2, annotatedSum / pairs / 2);
    }

    private double turn(Cycle cycle) throws InterruptedException {
        long firstId = lastId;
        long start = System.nanoTime();
        do {
            cycle.run(++lastId);
        } while (System.nanoTime() - start < TURN_NANOS);
        return (double) (System.nanoTime() - start) / (lastId - firstId);
    }

    private static String table(List<Round> rounds) {
        double[] plain = rounds.stream().mapToDouble(Round::plain).sorted().toArray();
        double[] annotated =
                rounds.stream().mapToDouble(Round::annotated).sorted().toArray();
        double[] added = rounds.stream()
                .mapToDouble(round -> 100 * (round.annotated() / round.plain() - 1))
                .sorted()
                .toArray();
        int median = rounds.size() / 2;
        Table table = new Table(List.of("Lock and release on Redis", "`@Locked` with metrics", "Added", "Range"));
        table.row(List.of(
                Table.time(plain[median]),
                Table.time(annotated[median]),
                Table.number(added[median]) + "%",
                Table.number(added[0]) + "% to " + Table.number(added[added.length - 1]) + "%"));
        return table.toString();
    }
}
