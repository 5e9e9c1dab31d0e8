package dev.holdfast.micrometer;

import dev.holdfast.DistributedLock;
import dev.holdfast.DistributedReadWriteLock;
import dev.holdfast.LockClient;
import io.micrometer.observation.ObservationRegistry;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.Collection;
import java.util.Collections;
import java.util.concurrent.locks.ReadWriteLock;

/** Trace spans for a client's locks, as Micrometer observations. */
public final class LockSpans {
    private LockSpans() {}

    /**
     * A view of {@code client} whose locks observe each wait ({@code holdfast.span.wait}) and each hold ({@code
     * holdfast.span.hold}), as children of the caller's current observation. A handler that throws is logged and
     * changes nothing. Striped locks, recipes and {@code asLock} views are not observed. Closing the view closes the
     * client.
     */
    @SuppressWarnings("ReferenceEquality") // This is the proxy's own equals.
    public static LockClient observe(LockClient client, ObservationRegistry registry) {
        InvocationHandler handler = (view, method, args) -> {
            if (method.getName().equals("equals")) {
                return view == args[0];
            }
            Object result;
            try {
                result = method.invoke(client, args);
            } catch (InvocationTargetException e) {
                throw e.getTargetException();
            }
            if (result instanceof DistributedLock lock) {
                return new ObservedLock(lock, new Spans(registry, kindOf(method.getName()), nameOf(args[0])));
            }
            return result instanceof DistributedReadWriteLock sides
                    ? new ObservedSides(sides, registry, nameOf(args[0]))
                    : result;
        };
        return (LockClient)
                Proxy.newProxyInstance(LockClient.class.getClassLoader(), new Class<?>[] {LockClient.class}, handler);
    }

    private static String kindOf(String factoryMethod) {
        return switch (factoryMethod) {
            case "fairLock" -> "fair";
            case "semaphore" -> "semaphore";
            default -> "exclusive";
        };
    }

    private static String nameOf(Object nameOrNames) {
        return nameOrNames instanceof Collection<?> names
                ? Collections.min(names.stream().map(String::valueOf).toList())
                : nameOrNames.toString();
    }

    private record ObservedSides(DistributedReadWriteLock sides, ObservationRegistry registry, String name)
            implements DistributedReadWriteLock {
        @Override
        public DistributedLock read() {
            return new ObservedLock(sides.read(), new Spans(registry, "read", name));
        }

        @Override
        public DistributedLock write() {
            return new ObservedLock(sides.write(), new Spans(registry, "exclusive", name));
        }

        @Override
        public ReadWriteLock asReadWriteLock() {
            return sides.asReadWriteLock();
        }
    }
}
