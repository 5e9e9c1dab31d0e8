package dev.holdfast.spring.call;

import java.lang.reflect.Method;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Recognises a result that stands for work still to be done, which would run after the release. */
final class DeferredWork {
    private static final Set<String> TYPES = Set.of(
            "java.util.concurrent.Callable",
            "java.util.concurrent.CompletionStage",
            "java.util.concurrent.Flow$Publisher",
            "java.util.concurrent.Future",
            "java.util.stream.BaseStream",
            "org.springframework.web.context.request.async.DeferredResult",
            "org.springframework.web.context.request.async.WebAsyncTask",
            "org.springframework.web.servlet.mvc.method.annotation.ResponseBodyEmitter",
            "org.springframework.web.servlet.mvc.method.annotation.StreamingResponseBody");

    /** The types that only carry a value, and the method that gives it. Spring's web modules may be absent. */
    private static final Map<String, String> CARRIERS = Map.of(
            "org.springframework.http.HttpEntity", "getBody",
            "org.springframework.web.reactive.function.server.EntityResponse", "entity",
            "org.springframework.web.servlet.function.EntityResponse", "entity");

    private record Kind(boolean deferred, @Nullable Method content) {}

    private static final ClassValue<Kind> KINDS = new ClassValue<>() {
        @Override
        protected Kind computeValue(Class<?> type) {
            boolean deferred = ancestry(type).map(Class::getName).anyMatch(TYPES::contains)
                    || ReactiveAdapterRegistry.getSharedInstance().getAdapter(type) != null;
            Optional<Method> content = ancestry(type)
                    .filter(ancestor -> CARRIERS.containsKey(ancestor.getName()))
                    .map(carrier -> ClassUtils.getMethod(carrier, CARRIERS.getOrDefault(carrier.getName(), "")))
                    .findFirst();
            return new Kind(deferred, content.orElse(null));
        }
    };

    private DeferredWork() {}

    /** Whether a declared type is such work, or carries it. */
    static boolean isIn(ResolvableType declared) {
        Kind kind = KINDS.get(declared.toClass());
        Class<?> carrier =
                kind.content() == null ? Optional.class : kind.content().getDeclaringClass();
        return kind.deferred()
                || (carrier.isAssignableFrom(declared.toClass())
                        && isIn(declared.as(carrier).getGeneric(0)));
    }

    /** Refuses a result whose declared type, such as {@code ResponseEntity<?>}, hid its work at start-up. */
    static void refuseIn(@Nullable Object result, Method method) {
        if (result == null) {
            return;
        }
        Kind kind = KINDS.get(result.getClass());
        if (result instanceof Optional<?> optional) {
            refuseIn(optional.orElse(null), method);
        } else if (kind.content() != null) {
            refuseIn(ReflectionUtils.invokeMethod(kind.content(), result), method);
        } else if (kind.deferred() && !(result instanceof Future<?> future && future.isDone())) {
            throw new IllegalStateException(GuardedMethod.describe(method) + " returned work that outlasts its lock."
                    + " Declare that it returns a CompletableFuture, a Mono or a Flux, whose values are finished.");
        }
    }

    private static Stream<Class<?>> ancestry(Class<?> type) {
        Stream<Class<?>> parents =
                Stream.concat(Stream.ofNullable(type.getSuperclass()), Stream.of(type.getInterfaces()));
        return Stream.concat(Stream.of(type), parents.flatMap(DeferredWork::ancestry));
    }
}
