package dev.holdfast.engine;

/** The library's logger. */
final class Log {
    private static final System.Logger LOGGER = System.getLogger("dev.holdfast");

    private Log() {}

    static void info(String message) {
        LOGGER.log(System.Logger.Level.INFO, message);
    }

    static void warn(String message) {
        LOGGER.log(System.Logger.Level.WARNING, message);
    }

    /** Runs a task whose failure must not stop its caller, and says whether it succeeded. */
    static boolean guarded(String what, Runnable task) {
        try {
            task.run();
            return true;
        } catch (Throwable e) {
            LOGGER.log(System.Logger.Level.WARNING, what + " threw", e);
            return false;
        }
    }
}
