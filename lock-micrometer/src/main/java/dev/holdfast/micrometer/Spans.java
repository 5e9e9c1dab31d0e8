package dev.holdfast.micrometer;

import dev.holdfast.Hold;
import dev.holdfast.LockLostException;
import dev.holdfast.LockTimeoutException;
import dev.holdfast.LockUnavailableException;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import java.lang.System.Logger.Level;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** Starts the spans of one lock. Handlers are the user's code, so none of their exceptions gets past this class. */
record Spans(ObservationRegistry registry, String kind, String name) {
    private static final System.Logger LOG = System.getLogger(Spans.class.getName());

    /** Starts a wait, under this thread's observation. */
    Trace startWait() {
        return new Trace(this, registry.getCurrentObservation());
    }

    private static void guarded(Runnable step) {
        try {
            step.run();
        } catch (Throwable e) { // an Error too, or the caller would never get the hold that it must close
            LOG.log(Level.WARNING, "An observation handler failed; the lock is not affected", e);
        }
    }

    /** One acquire: its wait span, and then its hold span. Each ends once, whoever reports the end first. */
    static final class Trace {
        private final Spans lock;
        private final @Nullable Observation parent;
        private final AtomicReference<@Nullable Observation> open = new AtomicReference<>();

        private Trace(Spans lock, @Nullable Observation parent) {
            this.lock = lock;
            this.parent = parent;
            guarded(() -> open.set(span("wait").start()));
        }

        Hold acquired(Hold hold) {
            end("acquired", null);
            guarded(() -> open.set(span("hold")
                    .highCardinalityKeyValue("lock.token", Long.toString(hold.token()))
                    .start()));
            // A hold that is lost, as when its thread dies, may never be closed.
            hold.onLost(() -> end("lost", new LockLostException("The hold was lost before it was closed")));
            return new ObservedHold(hold, this);
        }

        void failed(Throwable failure) {
            Throwable cause =
                    failure instanceof CompletionException && failure.getCause() != null ? failure.getCause() : failure;
            switch (cause) {
                case LockTimeoutException _ -> end("busy", null);
                case CancellationException _, InterruptedException _ -> end("cancelled", null);
                case LockUnavailableException _ -> end("unavailable", cause);
                case LockLostException _ -> end("lost", cause);
                default -> end("error", cause);
            }
        }

        void end(String outcome, @Nullable Throwable error) {
            Observation span = open.getAndSet(null);
            if (span != null) {
                if (error != null) {
                    guarded(() -> span.error(error));
                }
                guarded(() -> span.lowCardinalityKeyValue("outcome", outcome).stop());
            }
        }

        private Observation span(String phase) {
            return Observation.createNotStarted("holdfast.span." + phase, lock.registry())
                    .parentObservation(parent)
                    .contextualName("lock " + phase)
                    .lowCardinalityKeyValue("kind", lock.kind())
                    .highCardinalityKeyValue("lock.name", lock.name());
        }
    }
}
