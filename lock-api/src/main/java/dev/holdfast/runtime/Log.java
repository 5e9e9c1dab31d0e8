package dev.holdfast.runtime;

/** The library's logger. */
public final class Log {
    private static final System.Logger LOGGER = System.getLogger("dev.holdfast");

    private Log() {}

    public static void info(String message) {
        LOGGER.log(System.Logger.Level.INFO, message);
    }

    public static void warn(String message) {
        LOGGER.log(System.Logger.Level.WARNING, message);
    }

    static void threw(String what, Throwable error) {
        LOGGER.log(System.Logger.Level.WARNING, what + " threw", error);
    }

    /** Runs a task whose failure must not stop its caller, and says whether it succeeded. */
    public static boolean guarded(String what, Runnable task) {
        try {
            task.run();
            return true;
        } catch (Throwable e) {
            threw(what, e);
            return false;
        }
    }
}
