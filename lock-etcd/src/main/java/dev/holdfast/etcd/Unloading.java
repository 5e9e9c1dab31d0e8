package dev.holdfast.etcd;

import io.netty.buffer.ByteBufAllocator;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;

/** Keeps gRPC and Netty from holding on to a class loader that can be unloaded, such as a web application's. */
final class Unloading {
    private static final String NETTY_JFR = "io.netty.jfr.enabled";
    private static final Duration LONGEST_WAIT = Duration.ofSeconds(3);
    private static final boolean POSSIBLE =
            !ClassLoader.getSystemClassLoader().equals(ByteBufAllocator.class.getClassLoader());
    private static final AtomicInteger CONNECTIONS = new AtomicInteger();

    // With its Flight Recorder events on, Netty's allocator gives the JDK a listener that nobody can remove.
    static {
        if (POSSIBLE && System.getProperties().putIfAbsent(NETTY_JFR, "false") == null) {
            try {
                ByteBufAllocator.DEFAULT.isDirectBufferPooled();
            } finally {
                System.clearProperty(NETTY_JFR);
            }
        }
    }

    private Unloading() {}

    /** Comes before any use of Netty. */
    static void prepare() {
        // The class's initialiser has done it.
    }

    static void opened() {
        CONNECTIONS.incrementAndGet();
    }

    /**
     * gRPC stops its shared threads a second after its last channel, and they load classes to do so. A stopped web
     * application refuses that, and they would then run for good. So the last connection waits for them.
     */
    static void closed() {
        if (CONNECTIONS.decrementAndGet() > 0 || !POSSIBLE || isJvmExiting()) {
            return;
        }
        long deadline = System.nanoTime() + LONGEST_WAIT.toNanos();
        ClassLoader application = Thread.currentThread().getContextClassLoader();
        try {
            for (Thread thread : Thread.getAllStackTraces().keySet()) {
                if (thread.getName().startsWith("grpc-")
                        && Objects.equals(thread.getContextClassLoader(), application)) {
                    thread.join(Duration.ofNanos(deadline - System.nanoTime()));
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private static boolean isJvmExiting() {
        try {
            Runtime.getRuntime().removeShutdownHook(Thread.currentThread());
            return false;
        } catch (IllegalStateException exiting) {
            return true;
        }
    }
}
