package dev.holdfast.spring;

import dev.holdfast.LockClient;
import dev.holdfast.micrometer.LockSpans;
import dev.holdfast.spring.call.CommitCheck;
import dev.holdfast.spring.call.RunningCalls;
import io.micrometer.observation.ObservationRegistry;
import java.util.List;
import org.springframework.aop.config.AopConfigUtils;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.ImportBeanDefinitionRegistrar;
import org.springframework.context.annotation.Role;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotationMetadata;
import org.springframework.util.ClassUtils;

/**
 * Makes a {@link LockClient} from the {@code holdfast.*} properties, unless the application has its own, and applies
 * {@link Locked} and {@link RunOnce}. With Actuator it adds metrics, a health indicator and the {@code locks} endpoint.
 */
@AutoConfiguration
@Import({
    HoldfastAutoConfiguration.Proxies.class,
    ActuatorBeans.Metrics.class,
    ActuatorBeans.Endpoint.class,
    ActuatorBeans.HealthCheck.class
})
public final class HoldfastAutoConfiguration {
    private static final String CLIENT = "lockClient";

    HoldfastAutoConfiguration() {}

    @Bean(CLIENT)
    @ConditionalOnMissingBean
    LockClient lockClient(
            Environment environment,
            ConfigurableListableBeanFactory beans,
            ObjectProvider<ObservationRegistry> observations) {
        // With no tracer, observations would only repeat the metrics, at a cost to the locking thread.
        ObservationRegistry tracing = ClassUtils.isPresent("io.micrometer.tracing.Tracer", beans.getBeanClassLoader())
                ? observations.getIfUnique()
                : null;
        LockClient client = ClientProperties.builder(environment, name -> {
                    Object connection = beans.getBean(name);
                    beans.registerDependentBean(name, CLIENT);
                    return connection;
                })
                .build();
        return tracing == null ? client : LockSpans.observe(client, tracing);
    }

    @Bean
    RunningCalls holdfastRunningCalls(LockClient client) {
        return new RunningCalls(client, LockLostAfterCommitException::new);
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static LockAdvisor holdfastRunOnceAdvisor(ConfigurableListableBeanFactory beans) {
        return new LockAdvisor(RunOnce.class, LockAdvisor.ORDER - 1, beans);
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static LockAdvisor holdfastLockedAdvisor(ConfigurableListableBeanFactory beans) {
        return new LockAdvisor(Locked.class, LockAdvisor.ORDER, beans);
    }

    @Bean
    StartupCheck holdfastStartupCheck(
            ConfigurableListableBeanFactory beans,
            List<LockAdvisor> advisors,
            LockClient client,
            StartupCheck.Made made) {
        return new StartupCheck(beans, advisors, client, made);
    }

    @Bean
    static StartupCheck.Made holdfastMadeBeans() {
        return new StartupCheck.Made();
    }

    @Bean
    static CommitCheck holdfastCommitCheck() {
        return new CommitCheck();
    }

    /** Turns proxies on even where Boot's own AOP configuration is off. */
    static final class Proxies implements ImportBeanDefinitionRegistrar {
        @Override
        public void registerBeanDefinitions(AnnotationMetadata importer, BeanDefinitionRegistry registry) {
            AopConfigUtils.registerAutoProxyCreatorIfNecessary(registry);
        }
    }
}
