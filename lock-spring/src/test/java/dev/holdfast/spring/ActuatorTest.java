package dev.holdfast.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.LockClient;
import dev.holdfast.testbed.RedisServer;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationHandler;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import javax.management.JMException;
import javax.management.MBeanOperationInfo;
import javax.management.MBeanServer;
import javax.management.MBeanServerFactory;
import javax.management.ObjectName;
import org.assertj.core.api.InstanceOfAssertFactories;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.liquibase.autoconfigure.LiquibaseAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Configuration;

/** With Boot's own auto-configuration, but no database. Endpoints are read through JMX. */
class ActuatorTest extends SpringCase {
    @Configuration
    @EnableAutoConfiguration(exclude = {DataSourceAutoConfiguration.class, LiquibaseAutoConfiguration.class})
    static class Service {}

    private final MBeanServer jmx = MBeanServerFactory.newMBeanServer();
    private final ApplicationContextRunner service = new ApplicationContextRunner()
            .withUserConfiguration(Service.class, LockedTest.Orders.class)
            .withBean("mbeanServer", MBeanServer.class, () -> jmx)
            .withPropertyValues(
                    "holdfast.url=" + url,
                    "spring.jmx.enabled=true",
                    "management.endpoints.jmx.exposure.include=health,locks");

    @Test
    void theEndpointListsLocksAndCannotChangeThem() {
        service.run(context -> {
            long token =
                    rival.lock("order:1").label("request 7").acquire(PATIENCE).token();
            IntStream.range(0, 1_000).forEach(i -> rivalTakes("stock:" + i));
            assertThat(read("Locks", "order:")).containsEntry("truncated", false);
            assertThat(read("Locks", "order:").get("locks"))
                    .asInstanceOf(InstanceOfAssertFactories.LIST)
                    .singleElement()
                    .asString()
                    .contains("name=order:1", "label=request 7", "token=" + token);
            Map<String, Object> all = read("Locks", (String) null);
            assertThat(all).containsEntry("truncated", true);
            assertThat((List<?>) all.get("locks")).hasSize(1_000);
            assertThat(jmx.getMBeanInfo(endpoint("Locks")).getOperations())
                    .extracting(MBeanOperationInfo::getImpact)
                    .containsExactly(MBeanOperationInfo.INFO);
        });
    }

    @Test
    void healthFollowsTheStoreAndShowsNoSecret() {
        try (RedisServer redis = RedisServer.start("--requirepass", "hunter2")) {
            String address = redis.url().replace("//", "//:hunter2@");
            service.withPropertyValues("holdfast.url=" + address, "holdfast.lease=2s")
                    .run(context -> {
                        untilHealthIs("UP");
                        assertThat(read("Health").toString())
                                .contains("holdfast=", "backend=redis", redis.address())
                                .doesNotContain("hunter2");
                        redis.leader().pause();
                        untilHealthIs("DOWN");
                        redis.leader().resume();
                        untilHealthIs("UP");
                    });
        }
    }

    @Test
    void anAnnotatedCallIsCountedAndObserved() {
        List<String> spans = new CopyOnWriteArrayList<>();
        ObservationHandler<Observation.Context> handler = new ObservationHandler<>() {
            @Override
            public boolean supportsContext(Observation.Context context) {
                return context.getName().startsWith("holdfast");
            }

            @Override
            public void onStop(Observation.Context context) {
                spans.add(context.getContextualName());
            }
        };
        service.withBean(ObservationHandler.class, () -> handler).run(context -> {
            context.getBean(LockedTest.Orders.class).update(1, () -> "ran");
            assertThat(spans).containsExactly("lock wait", "lock hold");
            MeterRegistry meters = context.getBean(MeterRegistry.class);
            until(() -> meters.get("holdfast.acquired")
                            .tag("kind", "exclusive")
                            .counter()
                            .count()
                    == 1);
            assertThat(context).hasSingleBean(LockClient.class);
        });
    }

    private void untilHealthIs(String status) {
        await().atMost(PATIENCE)
                .untilAsserted(() -> assertThat(read("Health"))
                        .extracting("components.holdfast.status")
                        .isEqualTo(status));
    }

    @SuppressWarnings("unchecked") // Actuator answers with JSON as a map.
    private Map<String, Object> read(String endpoint, String... arguments) throws JMException {
        return (Map<String, Object>)
                jmx.invoke(endpoint(endpoint), endpoint.toLowerCase(Locale.ROOT), arguments, new String[0]);
    }

    private static ObjectName endpoint(String name) throws JMException {
        return new ObjectName("org.springframework.boot:type=Endpoint,name=" + name);
    }
}
