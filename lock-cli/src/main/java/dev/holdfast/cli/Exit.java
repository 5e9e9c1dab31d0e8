package dev.holdfast.cli;

import dev.holdfast.LockConfigException;
import dev.holdfast.LockLostException;
import dev.holdfast.LockTimeoutException;
import dev.holdfast.LockUnavailableException;

/** The exit codes, from {@code sysexits.h} and the shell where those have one. */
final class Exit {
    static final int OK = 0;
    /** The command worked, and its answer is no. */
    static final int NO = 1;

    static final int USAGE = 64;
    static final int UNAVAILABLE = 69;
    static final int BUG = 70;
    static final int BUSY = 75;
    static final int LOST = 76;
    static final int CONFIG = 78;
    static final int NOT_EXECUTABLE = 126;
    static final int NOT_FOUND = 127;
    /** What the shell adds to the number of the signal that ended a process. */
    static final int SIGNAL = 128;

    private Exit() {}

    /** Prints a failure, and returns its code. Only one that is not the user's or the store's gets a stack trace. */
    static int report(Throwable failure, boolean verbose) {
        if (failure instanceof InterruptedException) {
            return SIGNAL; // the JVM is shutting down, and exits with the signal's own code
        }
        int code = codeOf(failure);
        Terminal.note(code == BUG ? failure.toString() : String.valueOf(failure.getMessage()));
        if (verbose || code == BUG) {
            failure.printStackTrace(Terminal.ERR);
        }
        return code;
    }

    private static int codeOf(Throwable failure) {
        return switch (failure) {
            case LockTimeoutException _ -> BUSY;
            case LockUnavailableException _ -> UNAVAILABLE;
            case LockLostException _ -> LOST;
            case LockConfigException _ -> CONFIG;
            case Failure known -> known.code;
            case IllegalArgumentException _ -> USAGE;
            default -> BUG;
        };
    }

    /** Ends a command with a message and a code. */
    static final class Failure extends RuntimeException {
        private static final long serialVersionUID = 1;

        final int code;

        Failure(int code, String message) {
            super(message);
            this.code = code;
        }
    }
}
