package dev.holdfast.tck;

import dev.holdfast.BackendInfo;
import dev.holdfast.LockClient;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.spi.Backend;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.StoreConfig;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.net.URL;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Enumeration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Sits between one client's engine and its store. It counts or drops the store's notices, and plays the network for a
 * store that has none. It gets there as the backend that the context class loader offers to one builder.
 */
final class Tap implements Network {
    final AtomicInteger notices = new AtomicInteger();
    volatile boolean muted;

    private final Backend backend;
    private final List<Runnable> heldBack = new ArrayList<>();
    private final AtomicBoolean ignoringOne = new AtomicBoolean();
    private volatile @Nullable StoreConfig config;
    private volatile LockStore.@Nullable Listener engine;
    private volatile boolean requestsCut;
    private volatile boolean repliesCut;
    private volatile boolean dropping;
    private volatile boolean refusing;
    private volatile long delayNanos;

    Tap(Backend backend) {
        this.backend = backend;
    }

    LockClient.Builder builder() {
        Thread thread = Thread.currentThread();
        ClassLoader before = thread.getContextClassLoader();
        thread.setContextClassLoader(new Loader(before, this));
        try {
            return LockClient.builder();
        } finally {
            thread.setContextClassLoader(before);
        }
    }

    /** The backend, with this tap on each store that it opens. */
    Backend backend() {
        return new Provider(this);
    }

    /** The configuration as the engine parsed it. */
    StoreConfig config() {
        return Objects.requireNonNull(config, "The kit needs its backend on the class path, not the module path");
    }

    @Override
    public synchronized void impose(Fault fault) {
        requestsCut |= fault == Fault.CUT || fault == Fault.CUT_REQUESTS;
        repliesCut |= fault == Fault.CUT || fault == Fault.CUT_REPLIES;
        dropping |= fault == Fault.DROP_REPLIES;
        refusing |= fault == Fault.REFUSE;
    }

    @Override
    public void delay(Duration delay) {
        delayNanos = delay.toNanos();
    }

    /** With no connections to reset, the next request is the one that gets no answer. */
    @Override
    public void resetAndIgnoreOneDial() {
        ignoringOne.set(true);
        resync();
    }

    @Override
    public void heal() {
        if (refusing) {
            // As the SPI requires, this comes before any answer over a new connection.
            resync();
        }
        List<Runnable> late;
        synchronized (this) {
            requestsCut = false;
            repliesCut = false;
            dropping = false;
            refusing = false;
            delayNanos = 0;
            late = List.copyOf(heldBack);
            heldBack.clear();
        }
        late.forEach(Runnable::run);
        resync();
    }

    private void resync() {
        if (engine != null) {
            engine.resync();
        }
    }

    @Override
    public void close() {}

    private LockStore open(StoreConfig parsed, LockStore.Listener listener) {
        if (refusing) {
            throw refusal();
        }
        config = parsed;
        engine = listener;
        LockStore store = backend.open(parsed, intercept(LockStore.Listener.class, (method, args) -> {
            notices.incrementAndGet();
            return muted || repliesCut || dropping || refusing ? null : invoke(listener, method, args);
        }));
        return intercept(
                LockStore.class,
                (method, args) -> method.getReturnType() == CompletableFuture.class
                        ? send(() -> (CompletableFuture<?>) invoke(store, method, args))
                        : invoke(store, method, args));
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The outcome goes to the reply.
    private CompletableFuture<?> send(Supplier<CompletableFuture<?>> call) {
        if (refusing) {
            return CompletableFuture.failedFuture(refusal());
        }
        CompletableFuture<@Nullable Object> reply = new CompletableFuture<>();
        if (ignoringOne.getAndSet(false)) {
            return reply;
        }
        pass(
                true,
                () -> call.get().whenComplete((value, failure) -> {
                    if (!dropping) {
                        pass(
                                false,
                                failure == null
                                        ? () -> reply.complete(value)
                                        : () -> reply.completeExceptionally(failure));
                    }
                }));
        return reply;
    }

    private void pass(boolean request, Runnable message) {
        synchronized (this) {
            if (request ? requestsCut : repliesCut) {
                heldBack.add(message);
                return;
            }
        }
        if (delayNanos == 0) {
            message.run();
        } else {
            CompletableFuture.delayedExecutor(delayNanos, TimeUnit.NANOSECONDS).execute(message);
        }
    }

    private static LockUnavailableException refusal() {
        return new LockUnavailableException("The test has made the store refuse connections");
    }

    static <T> T intercept(Class<T> type, Handler handler) {
        return type.cast(Proxy.newProxyInstance(
                type.getClassLoader(), new Class<?>[] {type}, (proxy, method, args) -> handler.handle(method, args)));
    }

    static Object invoke(Object target, Method method, Object[] args) {
        try {
            return method.invoke(target, args);
        } catch (InvocationTargetException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : new IllegalStateException(e.getCause());
        } catch (IllegalAccessException e) {
            throw new IllegalStateException(e);
        }
    }

    interface Handler {
        @Nullable
        Object handle(Method method, Object[] args);
    }

    private static final class Loader extends ClassLoader {
        final Tap tap;

        Loader(ClassLoader parent, Tap tap) {
            super(parent);
            this.tap = tap;
        }

        @Override
        public Enumeration<URL> getResources(String name) throws IOException {
            boolean backends = name.equals("META-INF/services/" + Backend.class.getName());
            return super.getResources(backends ? "dev/holdfast/tck/tap.services" : name);
        }
    }

    /** Public for {@link java.util.ServiceLoader} alone. */
    public static final class Provider implements Backend {
        private final Tap tap;

        /** Finds its tap in the context class loader. */
        public Provider() {
            this(((Loader) Thread.currentThread().getContextClassLoader()).tap);
        }

        private Provider(Tap tap) {
            this.tap = tap;
        }

        @Override
        public BackendInfo info() {
            return tap.backend.info();
        }

        @Override
        public LockStore open(StoreConfig config, LockStore.Listener listener) {
            return tap.open(config, listener);
        }
    }
}
