package dev.holdfast.cli;

import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogManager;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.logging.SimpleFormatter;

/** Shows Holdfast's own log as plain lines, and drops the client libraries', which are noisy and may quote a URL. */
final class Logs extends Handler {
    /** The log manager keeps a logger, and so its level, only while something else refers to it. */
    private static final Logger HOLDFAST = Logger.getLogger("dev.holdfast");

    private Logs() {}

    static void install(boolean verbose) {
        silence();
        HOLDFAST.setLevel(verbose ? Level.FINE : Level.INFO);
        HOLDFAST.addHandler(new Logs());
    }

    static void silence() {
        LogManager.getLogManager().reset();
        Logger.getLogger("").setLevel(Level.OFF);
    }

    @Override
    public void publish(LogRecord entry) {
        Terminal.note(new SimpleFormatter().formatMessage(entry));
    }

    @Override
    public void flush() {}

    @Override
    public void close() {}
}
