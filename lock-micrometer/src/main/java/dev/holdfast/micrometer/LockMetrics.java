package dev.holdfast.micrometer;

import dev.holdfast.LockClient;
import dev.holdfast.StoreStatus;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.TimeGauge;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;

/**
 * The meters of one client, all named {@code holdfast.*}. Their tags are {@code use.case}, {@code backend} and {@code
 * kind}, never a lock's name. They are recorded off the locking thread, so they trail by about a tenth of a second.
 */
public final class LockMetrics implements MeterBinder {
    private final LockClient client;

    /** Measures {@code client} from the moment of {@link #bindTo}. Bind one client, once, to a registry. */
    public LockMetrics(LockClient client) {
        this.client = client;
    }

    @Override
    public void bindTo(MeterRegistry registry) {
        EventMeters events = new EventMeters(registry);
        for (StoreStatus store : client.status()) {
            String useCase = store.useCase();
            Tags tags = events.register(useCase, store.backend().name());
            Gauge.builder("holdfast.holders", reading(useCase, StoreStatus::holders))
                    .description("Open holds")
                    .tags(tags)
                    .register(registry);
            Gauge.builder("holdfast.waiters", reading(useCase, StoreStatus::waiters))
                    .description("Callers that wait for a lock")
                    .tags(tags)
                    .register(registry);
            Gauge.builder("holdfast.available", reading(useCase, now -> now.available() ? 1 : 0))
                    .description("1 while the store answers, otherwise 0")
                    .tags(tags)
                    .register(registry);
            Supplier<Number> oldest = reading(useCase, now -> now.oldestHold().toMillis());
            TimeGauge.builder("holdfast.oldest.hold", oldest, TimeUnit.MILLISECONDS)
                    .description("Age of the oldest open hold")
                    .tags(tags)
                    .register(registry);
        }
        client.addListener(events);
    }

    private Supplier<Number> reading(String useCase, ToDoubleFunction<StoreStatus> value) {
        return () -> client.status().stream()
                .filter(store -> store.useCase().equals(useCase))
                .mapToDouble(value)
                .sum();
    }
}
