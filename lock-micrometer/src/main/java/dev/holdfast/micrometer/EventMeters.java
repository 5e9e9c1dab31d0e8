package dev.holdfast.micrometer;

import dev.holdfast.LockEvent;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.LongStream;

/** Turns a client's events into counters and histograms. */
final class EventMeters implements Consumer<LockEvent> {
    private static final List<String> KINDS = List.of("exclusive", "fair", "read", "semaphore");
    private static final Duration[] BUCKETS = LongStream.of(
                    1, 2, 5, 10, 25, 50, 100, 250, 500, 1_000, 2_500, 5_000, 10_000, 30_000, 60_000, 300_000)
            .mapToObj(Duration::ofMillis)
            .toArray(Duration[]::new);

    private final MeterRegistry registry;
    private final Map<Series, Meters> meters = new ConcurrentHashMap<>();

    EventMeters(MeterRegistry registry) {
        this.registry = registry;
    }

    /** Starts a store's series at zero, since a counter that is born at 1 shows no increase and raises no alert. */
    Tags register(String useCase, String backend) {
        KINDS.forEach(kind -> metersOf(new Series(useCase, backend, kind)));
        Tags tags = storeTags(useCase, backend);
        renewalFailures(tags);
        return tags;
    }

    @Override
    public void accept(LockEvent event) {
        if (event.type() == LockEvent.Type.RENEWAL_FAILED) {
            renewalFailures(storeTags(event.useCase(), event.backend())).increment();
        } else {
            metersOf(new Series(event.useCase(), event.backend(), event.kind())).record(event);
        }
    }

    private Meters metersOf(Series series) {
        Meters known = meters.get(series);
        return known != null ? known : meters.computeIfAbsent(series, this::create);
    }

    private Meters create(Series series) {
        Tags tags = storeTags(series.useCase(), series.backend()).and("kind", series.kind());
        return new Meters(
                timer("holdfast.wait", "Time spent waiting for a lock, however the wait ended", tags),
                timer("holdfast.hold", "Time from a grant to its release or loss", tags),
                Map.of(
                        LockEvent.Type.ACQUIRED, counter("holdfast.acquired", "Waits that ended with a hold", tags),
                        LockEvent.Type.BUSY, counter("holdfast.busy", "Waits that a rival outlasted", tags),
                        LockEvent.Type.UNAVAILABLE, counter("holdfast.unavailable", "Waits ended by an outage", tags),
                        LockEvent.Type.LOST, counter("holdfast.lost", "Holds lost before they were closed", tags)));
    }

    private Counter renewalFailures(Tags tags) {
        return counter("holdfast.renewal.failures", "Heartbeats that the store did not confirm", tags);
    }

    private Counter counter(String name, String description, Tags tags) {
        return Counter.builder(name).description(description).tags(tags).register(registry);
    }

    private Timer timer(String name, String description, Tags tags) {
        return Timer.builder(name)
                .description(description)
                .serviceLevelObjectives(BUCKETS)
                .tags(tags)
                .register(registry);
    }

    private static Tags storeTags(String useCase, String backend) {
        return Tags.of("use.case", useCase, "backend", backend);
    }

    private record Series(String useCase, String backend, String kind) {}

    private record Meters(Timer waits, Timer holds, Map<LockEvent.Type, Counter> counters) {
        void record(LockEvent event) {
            boolean endsHold = event.type() == LockEvent.Type.RELEASED || event.type() == LockEvent.Type.LOST;
            (endsHold ? holds : waits).record(event.elapsed());
            Counter counter = counters.get(event.type());
            if (counter != null) {
                counter.increment();
            }
        }
    }
}
