package dev.holdfast.redis;

import dev.holdfast.LockUnavailableException;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import io.netty.util.Timeout;
import io.netty.util.Timer;
import io.netty.util.TimerTask;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;
import org.redisson.client.protocol.RedisCommands;

/** A store's one thread. It does the I/O, runs the timers (Redisson's too), and owns the state of every connection. */
final class Loop implements Timer {
    private static final String NETTY_JFR = "io.netty.jfr.enabled";

    // With its Flight Recorder events on, Netty's allocator gives the JDK a listener that nobody can remove. That would
    // keep a web application's class loader alive.
    static {
        if (!ClassLoader.getSystemClassLoader().equals(ByteBufAllocator.class.getClassLoader())
                && System.getProperties().putIfAbsent(NETTY_JFR, "false") == null) {
            try {
                ByteBufAllocator.DEFAULT.isDirectBufferPooled();
            } finally {
                System.clearProperty(NETTY_JFR);
            }
        }
    }

    final EventLoopGroup group = new MultiThreadIoEventLoopGroup(
            1, new DefaultThreadFactory("holdfast-redis", true), NioIoHandler.newFactory());

    private final EventLoop thread = group.next();

    private Loop() {
        // These classes take long to load, which must not count against the first request's timeout.
        ByteBufAllocator.DEFAULT.buffer(1).release();
        RedisCommands.PING.getName();
    }

    /** Opens a store on a new loop, which is closed again if that fails. */
    static <T> T open(Function<Loop, T> opening) {
        Loop loop = new Loop();
        try {
            return opening.apply(loop);
        } catch (RuntimeException | Error e) {
            loop.close();
            throw e;
        }
    }

    /** Runs a task on the thread: at once, if this is it. Returns false after {@link #close}. */
    boolean run(Runnable task) {
        if (thread.inEventLoop()) {
            task.run();
            return true;
        }
        try {
            thread.execute(task);
            return true;
        } catch (RejectedExecutionException closed) {
            return false;
        }
    }

    /** Starts some work on the thread. */
    <T> CompletableFuture<T> call(Supplier<CompletableFuture<T>> work) {
        CompletableFuture<Boolean> onThread = new CompletableFuture<>();
        CompletableFuture<T> result = onThread.thenCompose(there -> work.get());
        if (!run(() -> onThread.complete(true))) {
            onThread.completeExceptionally(new LockUnavailableException("The client is closed"));
        }
        return result;
    }

    /** Runs a task on the thread later, unless it has closed by then. */
    void after(long nanos, Runnable task) {
        if (!isClosed()) {
            Future<?> _ = thread.schedule(task, nanos, TimeUnit.NANOSECONDS);
        }
    }

    CompletableFuture<Boolean> pause(long nanos) {
        CompletableFuture<Boolean> over = new CompletableFuture<>();
        after(nanos, () -> over.complete(true));
        return over;
    }

    boolean isClosed() {
        return thread.isShuttingDown();
    }

    /** Closes every connection and ends the thread. */
    void close() {
        io.netty.util.concurrent.Future<?> ended = group.shutdownGracefully(0, 1, TimeUnit.SECONDS);
        if (!thread.inEventLoop()) {
            ended.awaitUninterruptibly(1, TimeUnit.SECONDS);
        }
    }

    @Override
    public Timeout newTimeout(TimerTask task, long delay, TimeUnit unit) {
        if (isClosed()) {
            throw new IllegalStateException("The store is closed");
        }
        return new Timeout() {
            private final Future<?> scheduled = thread.schedule(
                    () -> {
                        task.run(this);
                        return true;
                    },
                    delay,
                    unit);

            @Override
            public Timer timer() {
                return Loop.this;
            }

            @Override
            public TimerTask task() {
                return task;
            }

            @Override
            public boolean isExpired() {
                return scheduled.isDone() && !isCancelled();
            }

            @Override
            public boolean isCancelled() {
                return scheduled.isCancelled();
            }

            @Override
            public boolean cancel() {
                return scheduled.cancel(false);
            }
        };
    }

    @Override
    public Set<Timeout> stop() {
        return Set.of();
    }
}
