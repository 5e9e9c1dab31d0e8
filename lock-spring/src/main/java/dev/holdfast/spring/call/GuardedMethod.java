package dev.holdfast.spring.call;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.scheduling.annotation.Async;
import org.springframework.util.ClassUtils;

/**
 * All that a call needs to know about its method, worked out once.
 *
 * @param skipped what a skipped call returns, or its future completes with
 * @param async whether the method is {@code @Async}, so that its thread is there to be blocked
 */
public record GuardedMethod(
        Method method, Rule rule, Shape shape, @Nullable Object skipped, boolean async) {
    /** How a method's work ends. */
    public enum Shape {
        BLOCKING,
        STAGE,
        MONO,
        FLUX
    }

    /** Throws {@link IllegalArgumentException} if a proxy of {@code beanType} cannot lock around the method's work. */
    public static GuardedMethod of(Method method, Class<?> beanType, Rule rule) {
        checkReachable(method, beanType);
        boolean async = AnnotatedElementUtils.hasAnnotation(method, Async.class)
                || AnnotatedElementUtils.hasAnnotation(beanType, Async.class);
        ResolvableType returned = ResolvableType.forMethodReturnType(method, beanType);
        Shape shape = shapeOf(returned.toClass(), async);
        ResolvableType value = shape == Shape.BLOCKING ? returned : returned.getGeneric(0);
        if ((shape != Shape.FLUX && DeferredWork.isIn(value)) || KotlinDetector.isSuspendingFunction(method)) {
            throw new IllegalArgumentException("its work goes on after it returns, and the lock cannot tell when that"
                    + " ends. Return a CompletableFuture, a Mono or a Flux, whose values are finished. To wrap one"
                    + " in a response, do so in a method that calls this one.");
        }
        Class<?> result = (shape == Shape.STAGE ? value : returned).toClass();
        return new GuardedMethod(method, rule, shape, rule.skips() ? skippedValue(result) : null, async);
    }

    /** Makes one call of the method, under its lock. */
    public @Nullable Object invoke(RunningCalls calls, MethodInvocation invocation) throws Throwable {
        return switch (shape) {
            case BLOCKING -> BlockingCall.run(calls, this, invocation);
            case STAGE -> StageCall.run(calls, this, invocation);
            case MONO, FLUX -> ReactiveCall.run(calls, this, invocation);
        };
    }

    public static String describe(Method method) {
        return ClassUtils.getQualifiedMethodName(method);
    }

    /** Passes on what the method, its future or its {@code Mono} gave, unless that is work still to be done. */
    @Nullable
    Object finished(@Nullable Object value) {
        DeferredWork.refuseIn(value, method);
        return value;
    }

    private static void checkReachable(Method method, Class<?> beanType) {
        int modifiers = method.getModifiers();
        int hiding = modifiers & (Modifier.PRIVATE | Modifier.STATIC | Modifier.FINAL);
        if (hiding != 0 && !Proxy.isProxyClass(beanType)) {
            String words = Modifier.toString(hiding);
            throw new IllegalArgumentException(
                    "a proxy cannot intercept a " + words + " method. Remove '" + words + "'.");
        }
        if (!Modifier.isPublic(modifiers)
                && !Modifier.isProtected(modifiers)
                && !method.getDeclaringClass().getPackageName().equals(beanType.getPackageName())) {
            throw new IllegalArgumentException(
                    "a proxy of " + beanType.getName() + " cannot see it from another package. Make it public.");
        }
    }

    private static Shape shapeOf(Class<?> type, boolean async) {
        if (type == CompletableFuture.class || type == CompletionStage.class || (async && type == Future.class)) {
            return Shape.STAGE;
        }
        if (type.getName().equals("reactor.core.publisher.Mono")) {
            return Shape.MONO;
        }
        if (type.getName().equals("reactor.core.publisher.Flux")) {
            return Shape.FLUX;
        }
        return Shape.BLOCKING;
    }

    private static @Nullable Object skippedValue(Class<?> type) {
        if (type == boolean.class || type == Boolean.class) {
            return false;
        }
        if (type.isPrimitive() && type != void.class) {
            throw new IllegalArgumentException("a skipped call has no " + type + " to return. Return an Optional.");
        }
        return type == Optional.class ? Optional.empty() : null;
    }
}
