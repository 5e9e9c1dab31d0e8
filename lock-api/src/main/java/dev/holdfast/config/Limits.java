package dev.holdfast.config;

import dev.holdfast.LockConfigException;

/** The sizes of configuration. Each is checked before anything copies, searches or quotes the input. */
final class Limits {
    static final int KEY_CHARS = 256;
    static final int VALUE_CHARS = 16_384;
    static final int DURATION_CHARS = 100;
    static final int PATH_CHARS = 4_096;
    static final int SETTINGS_FILE_BYTES = 1 << 20;
    static final int OPTION_FILE_BYTES = 4 << 20;

    private Limits() {}

    /** Refuses a longer text, without showing it. */
    static void check(String what, String text, int most) {
        if (text.length() > most) {
            throw new LockConfigException(
                    what + " can have at most " + most + " characters, but has " + text.length() + ".");
        }
    }
}
