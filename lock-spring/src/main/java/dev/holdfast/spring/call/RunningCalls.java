package dev.holdfast.spring.call;

import dev.holdfast.LockClient;
import dev.holdfast.LockLostException;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.context.SmartLifecycle;
import org.springframework.scheduling.concurrent.ExecutorConfigurationSupport;

/**
 * The annotated calls that wait for a lock or have one. At shutdown it fails those that wait, and holds Spring back
 * until the rest have released. That is a lifecycle phase, so it comes before any bean is destroyed.
 */
public final class RunningCalls implements SmartLifecycle {
    private final Set<Call> calls = ConcurrentHashMap.newKeySet();
    private final LockClient client;
    private final Function<LockLostException, RuntimeException> lostAfterCommit;
    private volatile boolean running;

    /** Null until shutdown begins. */
    private volatile @Nullable CompletableFuture<Void> drained;

    /** A caller gets the exception of {@code lostAfterCommit} if its hold was lost and a transaction has committed. */
    public RunningCalls(LockClient client, Function<LockLostException, RuntimeException> lostAfterCommit) {
        this.client = client;
        this.lostAfterCommit = lostAfterCommit;
    }

    RuntimeException lostAfterCommit(LockLostException loss) {
        return lostAfterCommit.apply(loss);
    }

    LockClient client() {
        return client;
    }

    /** Counts a call in, and says whether it may wait. If it may, a shutdown is sure to see it. */
    boolean enter(Call call) {
        calls.add(call);
        return drained == null;
    }

    void leave(Call call) {
        calls.remove(call);
        signalIfDrained();
    }

    /** After the web server has finished its requests, and before executors wait for tasks that may be waiters. */
    @Override
    public int getPhase() {
        return ExecutorConfigurationSupport.DEFAULT_PHASE + 1;
    }

    @Override
    public void start() {
        drained = null;
        running = true;
    }

    @Override
    public boolean isRunning() {
        return running;
    }

    @Override
    public void stop() {
        stop(() -> {});
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // The callback is Spring's, and only counts down.
    public void stop(Runnable callback) {
        CompletableFuture<Void> signal = new CompletableFuture<>();
        signal.thenRun(callback);
        drained = signal;
        running = false;
        calls.forEach(Call::shutDown);
        signalIfDrained();
    }

    private void signalIfDrained() {
        CompletableFuture<Void> signal = drained;
        if (signal != null && calls.isEmpty()) {
            signal.complete(null);
        }
    }
}
