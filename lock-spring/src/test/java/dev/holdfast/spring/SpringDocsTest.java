package dev.holdfast.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.LockClient;
import dev.holdfast.Snippets;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import net.javacrumbs.shedlock.core.LockProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.env.YamlPropertySourceLoader;
import org.springframework.core.env.EnumerablePropertySource;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.integration.support.locks.LockRegistry;

/** Compiles and runs the snippets of the pages on Spring, its adapters and metrics. */
class SpringDocsTest extends SpringCase {
    private static final String IMPORTS = """
            import dev.holdfast.LockClient;
            import dev.holdfast.micrometer.*;
            import dev.holdfast.spring.*;
            import io.micrometer.core.instrument.MeterRegistry;
            import io.micrometer.observation.ObservationRegistry;
            import java.util.*;
            import java.util.function.BiFunction;
            import net.javacrumbs.shedlock.core.LockProvider;
            import org.springframework.context.annotation.Bean;
            import org.springframework.integration.support.locks.LockRegistry;
            import org.springframework.scheduling.annotation.Scheduled;
            import org.springframework.transaction.annotation.Transactional;
            """;

    /** The snippets are members of one bean. The application's own code notes the hold that it runs under. */
    private static final String BEAN = """
            public class Snippet {
                public static final List<String> calls = new ArrayList<>();
                final Snippet orders = this, reports = this;

                void markShipped(long id, long token) { send(); }
                void send() { calls.add(CurrentHold.get().name()); }

                %s
            }
            """;

    private static final String STATEMENTS = """
            public class Snippet implements BiFunction<LockClient, MeterRegistry, LockClient> {
                public LockClient apply(LockClient locks, MeterRegistry meterRegistry) {
                    ObservationRegistry observationRegistry = ObservationRegistry.create();
                    %s
                    return traced;
                }
            }
            """;

    @TempDir
    Path folder;

    private URLClassLoader compile(String frame, String page) throws IOException {
        return Snippets.compile(IMPORTS + frame.replace("%s", String.join("\n", Snippets.of(page, "java"))), folder);
    }

    @Test
    void theSpringPagesMethodsTakeTheirLocks() throws Exception {
        try (URLClassLoader loader = compile(BEAN, "docs/spring.md")) {
            Class<?> type = loader.loadClass("Snippet");
            application(type).withClassLoader(loader).run(context -> {
                Object bean = context.getBean(type);
                type.getMethod("ship", long.class).invoke(bean, 42);
                type.getMethod("report").invoke(bean);
                type.getMethod("report").invoke(bean);
                type.getMethod("sync", String.class).invoke(bean, "north");
                assertThat(type.getField("calls").get(null))
                        .isEqualTo(List.of("order:42", "hourly-report", "sync:north"));
            });
        }
    }

    @Test
    void theAdaptersPageDeclaresBothBeans() throws Exception {
        try (URLClassLoader loader = compile(BEAN, "docs/adapters.md")) {
            application(loader.loadClass("Snippet"))
                    .withClassLoader(loader)
                    .run(context -> assertThat(context)
                            .hasSingleBean(LockRegistry.class)
                            .hasSingleBean(LockProvider.class));
        }
    }

    /** The stores in the page are examples, so each is replaced by the test's own. */
    @Test
    void theSpringPagesKeysConfigureAClient() throws IOException {
        for (String yaml : Snippets.of("docs/spring.md", "yaml")) {
            EnumerablePropertySource<?> keys = (EnumerablePropertySource<?>) new YamlPropertySourceLoader()
                    .load("page", new ByteArrayResource(yaml.getBytes(UTF_8)))
                    .get(0);
            List<String> pairs = new ArrayList<>();
            for (String key : keys.getPropertyNames()) {
                Object value = key.endsWith(".requires") ? "process" : keys.getProperty(key);
                pairs.add(key + "=" + (key.endsWith(".url") ? url : value));
            }
            application()
                    .withPropertyValues(pairs.toArray(String[]::new))
                    .run(context -> assertThat(context.getBean(LockClient.class).status())
                            .hasSize(yaml.contains("use:") ? 2 : 1));
        }
    }

    @Test
    @SuppressWarnings("unchecked")
    void theMetricsPageMeasuresAClient() throws Exception {
        try (URLClassLoader loader = compile(STATEMENTS, "docs/metrics.md")) {
            var snippet = (BiFunction<LockClient, MeterRegistry, LockClient>)
                    loader.loadClass("Snippet").getConstructor().newInstance();
            MeterRegistry meters = new SimpleMeterRegistry();
            snippet.apply(rival, meters).lock("a").acquire(PATIENCE).close();
            until(() -> meters.get("holdfast.acquired")
                            .tag("kind", "exclusive")
                            .counter()
                            .count()
                    == 1);
        }
    }
}
