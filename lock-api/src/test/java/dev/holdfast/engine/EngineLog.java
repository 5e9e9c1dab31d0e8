package dev.holdfast.engine;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Handler;
import java.util.logging.LogRecord;
import java.util.logging.Logger;

/** Takes over the library's log, which is where the engine reports a fault of its own. */
final class EngineLog extends Handler implements AutoCloseable {
    private final Logger logger = Logger.getLogger("dev.holdfast");
    final List<Throwable> thrown = new CopyOnWriteArrayList<>();
    volatile String last = "";

    EngineLog() {
        logger.setUseParentHandlers(false);
        logger.addHandler(this);
    }

    @Override
    public void publish(LogRecord entry) {
        last = entry.getMessage();
        if (entry.getThrown() != null) {
            thrown.add(entry.getThrown());
        }
    }

    @Override
    public void flush() {}

    @Override
    public void close() {
        logger.removeHandler(this);
        logger.setUseParentHandlers(true);
    }
}
