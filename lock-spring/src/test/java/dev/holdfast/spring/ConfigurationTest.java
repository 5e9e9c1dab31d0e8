package dev.holdfast.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.holdfast.LockClient;
import dev.holdfast.LockConfigException;
import dev.holdfast.StoreStatus;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.test.context.ConfigDataApplicationContextInitializer;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.core.env.StandardEnvironment;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.core.io.support.PathMatchingResourcePatternResolver;

class ConfigurationTest extends SpringCase {
    private final ApplicationContextRunner fromYaml = application()
            .withPropertyValues("spring.config.name=use-cases", "payments.url=" + url)
            .withInitializer(new ConfigDataApplicationContextInitializer());

    @Test
    void readsUseCasesFromYaml() {
        fromYaml.run(context -> {
            LockClient client = context.getBean(LockClient.class);
            client.lock("refund:1")
                    .call(
                            PATIENCE,
                            hold -> assertThat(client.status())
                                    .extracting(StoreStatus::useCase, StoreStatus::lease, StoreStatus::holders)
                                    .containsExactly(
                                            tuple("default", Duration.ofSeconds(20), 0),
                                            tuple("card-payments", Duration.ofSeconds(30), 1)));
        });
    }

    @Test
    void theEnvironmentOverridesFilesAndItsOtherVariablesAreIgnored() {
        String name = StandardEnvironment.SYSTEM_ENVIRONMENT_PROPERTY_SOURCE_NAME;
        Map<String, Object> variables =
                Map.of("HOLDFAST_TOKEN", "7", "HOLDFAST_LEASE", "40s", "HOLDFAST_USE_CARD_PAYMENTS_LEASE", "50s");
        fromYaml.withInitializer(context -> context.getEnvironment()
                        .getPropertySources()
                        .replace(name, new SystemEnvironmentPropertySource(name, variables)))
                .run(context -> assertThat(context.getBean(LockClient.class).status())
                        .extracting(StoreStatus::lease)
                        .containsExactly(Duration.ofSeconds(40), Duration.ofSeconds(50)));
    }

    @ParameterizedTest
    @CsvSource({
        "holdfast.url=, holdfast.url",
        "holdfast.leese=5s, Did you mean holdfast.lease",
        "holdfast.lease=10, unit",
        "holdfast.requires=consensus, consensus",
        "holdfast.url=bean:missing, holdfast.url names a bean that cannot be found"
    })
    void aMistakeStopsStartUp(String property, String advice) {
        application()
                .withPropertyValues(property)
                .run(context -> assertThat(context)
                        .getFailure()
                        .hasStackTraceContaining(LockConfigException.class.getName())
                        .hasMessageContaining(advice));
    }

    @Test
    void theApplicationsOwnClientIsUsed() {
        application(LockedTest.Orders.class)
                .withPropertyValues("holdfast.url=")
                .withBean(LockClient.class, () -> LockClient.connect(url))
                .run(context -> assertThat(
                                context.getBean(LockedTest.Orders.class).update(1, () -> isFree("order:1")))
                        .isFalse());
    }

    @Test
    void theIdeMetadataListsEveryKey() throws IOException {
        Set<String> options = new HashSet<>(ClientProperties.COMMON_OPTIONS);
        options.add("use");
        LockClient.backends().forEach(backend -> options.addAll(backend.options()));
        Set<String> described = new HashSet<>();
        for (var file : new PathMatchingResourcePatternResolver()
                .getResources("classpath*:META-INF/spring-configuration-metadata.json")) {
            Pattern.compile("\"name\": \"holdfast\\.([a-z-]+)\"")
                    .matcher(file.getContentAsString(StandardCharsets.UTF_8))
                    .results()
                    .forEach(key -> described.add(key.group(1)));
        }
        assertThat(described).containsExactlyInAnyOrderElementsOf(options);
    }
}
