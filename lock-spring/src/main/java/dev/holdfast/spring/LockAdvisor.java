package dev.holdfast.spring;

import dev.holdfast.LockConfigException;
import dev.holdfast.spring.call.GuardedMethod;
import dev.holdfast.spring.call.Rule;
import dev.holdfast.spring.call.RunningCalls;
import java.lang.annotation.Annotation;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.aopalliance.aop.Advice;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Pointcut;
import org.springframework.aop.PointcutAdvisor;
import org.springframework.aop.support.AopUtils;
import org.springframework.aop.support.StaticMethodMatcherPointcut;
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
        this.pointcut = new StaticMethodMatcherPointcut() {
            // Spring's own pointcut for annotations does not see repeated ones.
            @Override
            public boolean matches(Method called, Class<?> beanType) {
                return isOn(called) || isOn(AopUtils.getMostSpecificMethod(called, beanType));
            }
        };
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
        try {
            return GuardedMethod.of(method, beanType, rule(method, called));
        } catch (IllegalArgumentException e) {
            throw refusal(method, e.getMessage(), e);
        }
    }

    private Rule rule(Method method, Method called) {
        // Each annotation with the method that declares it, whose parameter names its expression uses.
        Map<Annotation, Method> found = new LinkedHashMap<>();
        Stream.concat(find(method), find(called))
                .forEach(merged ->
                        found.putIfAbsent(merged.synthesize(), (Method) Objects.requireNonNull(merged.getSource())));
        List<LockedRule> locks = new ArrayList<>();
        for (Map.Entry<Annotation, Method> declared : found.entrySet()) {
            if (declared.getKey() instanceof RunOnce once) {
                if (found.size() > 1) {
                    throw new IllegalArgumentException("it has " + found.size() + " different @RunOnce annotations,"
                            + " counting composed and inherited ones, and a method can be only one job. Keep one.");
                }
                return RunOnceRule.of(once, declared.getValue(), beans, this::fill);
            }
            locks.add(LockedRule.of((Locked) declared.getKey(), declared.getValue(), beans, this::fill));
        }
        return locks.size() == 1 ? locks.getFirst() : new CombinedRule(locks);
    }

    LockConfigException refusal(Method method, @Nullable String reason, @Nullable Throwable cause) {
        return new LockConfigException(
                "@" + annotation.getSimpleName() + " cannot work on " + GuardedMethod.describe(method) + ": " + reason,
                cause);
    }

    boolean isOn(AnnotatedElement element) {
        return find(element).findAny().isPresent();
    }

    /** Every one of the annotations, direct, repeated, composed or inherited, the nearest first. */
    private Stream<? extends MergedAnnotation<?>> find(AnnotatedElement element) {
        return MergedAnnotations.from(element, SearchStrategy.TYPE_HIERARCHY).stream(annotation);
    }

    /** A composed annotation can allow itself on a class, where nothing would apply it. */
    void refuseOn(Class<?> beanType) {
        if (isOn(beanType)) {
            throw new LockConfigException("@" + annotation.getSimpleName() + " cannot work on the class "
                    + beanType.getName() + ". Put the annotation that is composed of it on each method.");
        }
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
        return method.invoke(calls.get(), invocation);
    }
}
