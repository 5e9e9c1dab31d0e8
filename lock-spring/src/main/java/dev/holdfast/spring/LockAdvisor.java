package dev.holdfast.spring;

import dev.holdfast.LockConfigException;
import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.aopalliance.aop.Advice;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Pointcut;
import org.springframework.aop.PointcutAdvisor;
import org.springframework.aop.support.AopUtils;
import org.springframework.aop.support.annotation.AnnotationMatchingPointcut;
import org.springframework.beans.factory.config.ConfigurableBeanFactory;
import org.springframework.core.MethodClassKey;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.MergedAnnotations.SearchStrategy;
import org.springframework.util.ClassUtils;
import org.springframework.util.function.SingletonSupplier;

/** Applies one of the two annotations to the methods that carry it. */
final class LockAdvisor implements PointcutAdvisor, Ordered {
    /** Inside Spring Security's checks, so that a refused caller takes no lock, and outside transactions. */
    static final int ORDER = 1000;

    private final Map<MethodClassKey, GuardedMethod> methods = new ConcurrentHashMap<>();
    private final MethodInterceptor interceptor = this::invoke;
    private final Class<? extends Annotation> annotation;
    private final int order;
    private final Pointcut pointcut;
    private final ConfigurableBeanFactory beans;

    /** Found late: an advisor is made before other beans can be proxied, so it must not make the client then. */
    private final Supplier<RunningCalls> calls;

    LockAdvisor(Class<? extends Annotation> annotation, int order, ConfigurableBeanFactory beans) {
        this.annotation = annotation;
        this.order = order;
        this.pointcut = new AnnotationMatchingPointcut(null, annotation, true);
        this.beans = beans;
        this.calls = SingletonSupplier.of(() -> beans.getBean(RunningCalls.class))::obtain;
    }

    @Override
    public Pointcut getPointcut() {
        return pointcut;
    }

    @Override
    public Advice getAdvice() {
        return interceptor;
    }

    @Override
    public int getOrder() {
        return order;
    }

    /** Resolves a method now, and throws {@link LockConfigException} if its annotation cannot be honoured. */
    GuardedMethod resolve(Method called, Class<?> beanType) {
        Method method = AopUtils.getMostSpecificMethod(called, beanType);
        MergedAnnotation<?> found = find(method).isPresent() ? find(method) : find(called);
        try {
            Rule rule = found.synthesize() instanceof Locked locked
                    ? LockedRule.of(locked, (Method) Objects.requireNonNull(found.getSource()), beans, this::fill)
                    : RunOnceRule.of((RunOnce) found.synthesize(), this::fill);
            return GuardedMethod.of(method, beanType, rule);
        } catch (IllegalArgumentException e) {
            throw refusal(method, e.getMessage(), e);
        }
    }

    LockConfigException refusal(Method method, @Nullable String reason, @Nullable Throwable cause) {
        return new LockConfigException(
                "@" + annotation.getSimpleName() + " cannot work on " + GuardedMethod.describe(method) + ": " + reason,
                cause);
    }

    MergedAnnotation<?> find(Method method) {
        return MergedAnnotations.from(method, SearchStrategy.TYPE_HIERARCHY).get(annotation);
    }

    private String fill(String placeholders) {
        return Objects.requireNonNullElse(beans.resolveEmbeddedValue(placeholders), "");
    }

    private @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        Object bean = invocation.getThis();
        Method called = invocation.getMethod();
        Class<?> beanType = bean == null ? called.getDeclaringClass() : bean.getClass();
        MethodClassKey key = new MethodClassKey(called, beanType);
        GuardedMethod method = methods.get(key);
        if (method == null) {
            method = resolve(called, ClassUtils.getUserClass(beanType));
            methods.put(key, method);
        }
        return switch (method.shape()) {
            case BLOCKING -> BlockingCall.run(calls.get(), method, invocation);
            case STAGE -> StageCall.run(calls.get(), method, invocation);
            case MONO, FLUX -> ReactiveCall.run(calls.get(), method, invocation);
        };
    }
}
