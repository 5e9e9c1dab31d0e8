package dev.holdfast.spring;

import dev.holdfast.LockClient;
import dev.holdfast.StoreStatus;
import dev.holdfast.micrometer.LockMetrics;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.health.autoconfigure.contributor.ConditionalOnEnabledHealthIndicator;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.context.annotation.Bean;

/** The beans for operators. Each is in a class of its own, which is loaded only when its library is there. */
final class ActuatorBeans {
    private ActuatorBeans() {}

    @ConditionalOnClass(name = "io.micrometer.core.instrument.MeterRegistry")
    static final class Metrics {
        @Bean
        @ConditionalOnMissingBean
        LockMetrics holdfastMetrics(LockClient client) {
            return new LockMetrics(client);
        }
    }

    @ConditionalOnClass(ConditionalOnAvailableEndpoint.class)
    static final class Endpoint {
        @Bean
        @ConditionalOnAvailableEndpoint
        LocksEndpoint holdfastLocksEndpoint(LockClient client) {
            return new LocksEndpoint(client);
        }
    }

    @ConditionalOnClass(ConditionalOnEnabledHealthIndicator.class)
    static final class HealthCheck {
        @Bean
        @ConditionalOnEnabledHealthIndicator("holdfast")
        @ConditionalOnMissingBean(name = "holdfastHealthIndicator")
        HealthIndicator holdfastHealthIndicator(LockClient client) {
            return () -> {
                List<StoreStatus> stores = client.status();
                return Health.status(status(stores))
                        .withDetails(details(stores))
                        .build();
            };
        }
    }

    private static String status(List<StoreStatus> stores) {
        return stores.stream().allMatch(StoreStatus::available) ? "UP" : "DOWN";
    }

    private static Map<String, Object> details(List<StoreStatus> stores) {
        Map<String, Object> details = new LinkedHashMap<>();
        for (StoreStatus store : stores) {
            Map<String, Object> facts = new LinkedHashMap<>();
            facts.put("available", store.available());
            facts.put("backend", store.backend().name());
            facts.put("address", store.address());
            facts.put("lease", store.lease().toString());
            facts.put("holders", store.holders());
            facts.put("waiters", store.waiters());
            details.put(store.useCase(), facts);
        }
        return details;
    }
}
