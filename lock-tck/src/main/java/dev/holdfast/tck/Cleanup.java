package dev.holdfast.tck;

import java.lang.System.Logger.Level;
import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;

/** Closes things, newest first, whatever state a failed check left them in. */
final class Cleanup implements AutoCloseable {
    private final Deque<AutoCloseable> open = new ConcurrentLinkedDeque<>();

    <T extends AutoCloseable> T add(T resource) {
        open.push(resource);
        return resource;
    }

    @Override
    public void close() {
        for (AutoCloseable next = open.poll(); next != null; next = open.poll()) {
            try {
                next.close();
            } catch (Exception e) {
                System.getLogger(Cleanup.class.getName()).log(Level.WARNING, "Cleaning up after a check failed", e);
            }
        }
    }
}
