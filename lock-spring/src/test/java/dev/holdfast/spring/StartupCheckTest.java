package dev.holdfast.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.holdfast.LockConfigException;
import jakarta.annotation.PostConstruct;
import jakarta.annotation.PreDestroy;
import java.util.concurrent.Flow;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.Ordered;

@SuppressWarnings("UnusedMethod") // The methods are there to be refused.
class StartupCheckTest extends SpringCase {
    static class Private {
        @Locked("'a'")
        private void work() {}
    }

    static class Final {
        @RunOnce(name = "a", atLeast = "1s")
        public final void work() {}
    }

    @Lazy
    static class LazyStatic {
        @Locked("'a'")
        public static void work() {}
    }

    static class UnknownVariable {
        @Locked("'order:' + #orderId")
        void work(long id) {}
    }

    static class BareWord {
        @Locked("orders")
        void work() {}
    }

    static class Unquoted {
        @Locked("order:42")
        void work() {}
    }

    static class NoUnit {
        @Locked(value = "'a'", waitFor = "5")
        void work() {}
    }

    static class NoPermits {
        @Locked(value = "'a'", kind = Locked.Kind.SEMAPHORE)
        void work() {}
    }

    static class TooManyPermits {
        @Locked(value = "#id", kind = Locked.Kind.SEMAPHORE, permits = 10_001)
        void work(String id) {}
    }

    static class NoName {
        @RunOnce(name = "", atLeast = "1s")
        void work() {}
    }

    static class NothingToSkipWith {
        @Locked(value = "'a'", onBusy = Locked.OnBusy.SKIP)
        int work() {
            return 1;
        }
    }

    static class PlainFuture {
        @Locked("'a'")
        Future<String> work() {
            throw new AssertionError();
        }
    }

    static class LazyStream {
        @Locked("'a'")
        Stream<String> work() {
            throw new AssertionError();
        }
    }

    static class OtherPublisher {
        @Locked("'a'")
        Flow.Publisher<String> work() {
            throw new AssertionError();
        }
    }

    static class OffTheInterface implements Runnable {
        @Override
        public void run() {}

        @Locked("'a'")
        public void work() {}
    }

    static class AtStart {
        @PostConstruct
        @Locked("'a'")
        void work() {}
    }

    static class AtEnd {
        @PreDestroy
        @RunOnce(name = "a", atLeast = "1s")
        void work() {}
    }

    static class Initializing implements InitializingBean {
        @Override
        @Locked("'a'")
        public void afterPropertiesSet() {}
    }

    static Stream<Arguments> mistakes() {
        return Stream.of(
                arguments(Private.class, "Remove 'private'"),
                arguments(Final.class, "Remove 'final'"),
                arguments(LazyStatic.class, "Remove 'static'"),
                arguments(UnknownVariable.class, "uses #orderId, but the variables are [id, p0, a0]"),
                arguments(BareWord.class, "single quotes"),
                arguments(Unquoted.class, "single quotes"),
                arguments(NoUnit.class, "needs a unit"),
                arguments(NoPermits.class, "needs permits"),
                arguments(TooManyPermits.class, "10001"),
                arguments(NoName.class, "empty"),
                arguments(NothingToSkipWith.class, "no int to return"),
                arguments(PlainFuture.class, "Return a CompletableFuture"),
                arguments(LazyStream.class, "goes on after it returns"),
                arguments(OtherPublisher.class, "Return a CompletableFuture"),
                arguments(AtStart.class, "init and destroy methods"),
                arguments(AtEnd.class, "init and destroy methods"),
                arguments(OffTheInterface.class, "proxy-target-class"));
    }

    @ParameterizedTest
    @MethodSource("mistakes")
    void anAnnotationThatCannotBeHonouredStopsStartUp(Class<?> bean, String advice) {
        application(bean)
                .withPropertyValues("spring.aop.proxy-target-class=false")
                .run(context -> assertThat(context)
                        .getFailure()
                        .isInstanceOf(LockConfigException.class)
                        .hasMessageContainingAll(bean.getSimpleName() + ".work", advice));
    }

    @Test
    void anInitMethodThatNoAnnotationMarksStopsStartUpToo() {
        application(Initializing.class)
                .run(context -> assertThat(context).getFailure().hasMessageContaining("init and destroy methods"));
        application()
                .withBean(OffTheInterface.class, OffTheInterface::new, bean -> bean.setInitMethodName("work"))
                .run(context -> assertThat(context).getFailure().hasMessageContaining("init and destroy methods"));
    }

    record Early(OffTheInterface needed) implements BeanPostProcessor, Ordered {
        @Override
        public int getOrder() {
            return 0;
        }
    }

    @Test
    void aBeanThatWasMadeTooEarlyForAProxyStopsStartUp() {
        application(OffTheInterface.class, Early.class)
                .run(context -> assertThat(context).getFailure().hasMessageContaining("has no proxy"));
    }

    /** This is how {@code @MockitoBean} replaces a bean. */
    @Test
    void aTestsStandInForABeanNeedsNoProxy() {
        BeanFactoryPostProcessor replace = beans -> beans.registerSingleton("orders", new OffTheInterface());
        application()
                .withBean("orders", OffTheInterface.class)
                .withInitializer(context -> context.addBeanFactoryPostProcessor(replace))
                .run(context -> assertThat(context).hasNotFailed());
    }

    @Test
    void aBeanThatWasNeverProxiedStopsStartUp() {
        application()
                .withInitializer(context -> context.getBeanFactory().registerSingleton("own", new OffTheInterface()))
                .run(context -> assertThat(context).getFailure().hasMessageContaining("has no proxy"));
    }
}
