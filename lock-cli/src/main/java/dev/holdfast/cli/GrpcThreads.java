package dev.holdfast.cli;

import java.lang.System.Logger.Level;
import java.lang.reflect.Field;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;

/**
 * The event loops of etcd's client. gRPC keeps them for a second after its last channel closes, and a JVM that halts
 * first waits 300 ms for threads that are in native code, as these are. Neither gRPC nor jetcd has a public way to them.
 */
final class GrpcThreads {
    private static final long PATIENCE_MILLIS = 200;

    private GrpcThreads() {}

    static boolean exist() {
        return Thread.getAllStackTraces().keySet().stream()
                .anyMatch(thread -> thread.getName().matches("grpc-.*-worker-ELG.*"));
    }

    /** Ends them for good, so the JVM must be about to exit. Without any, it loads no class of gRPC's. */
    static void end() {
        if (!exist()) {
            return;
        }
        try {
            Field resource = Class.forName("io.grpc.netty.Utils").getField("DEFAULT_WORKER_EVENT_LOOP_GROUP");
            resource.setAccessible(true);
            ExecutorService loops = (ExecutorService) Class.forName("io.grpc.internal.SharedResourceHolder")
                    .getMethod("get", resource.getType())
                    .invoke(null, resource.get(null));
            loops.shutdown();
            loops.awaitTermination(PATIENCE_MILLIS, TimeUnit.MILLISECONDS);
        } catch (ReflectiveOperationException | InterruptedException | RuntimeException e) {
            System.getLogger(GrpcThreads.class.getName()).log(Level.DEBUG, "gRPC's threads will delay the exit", e);
        }
    }
}
