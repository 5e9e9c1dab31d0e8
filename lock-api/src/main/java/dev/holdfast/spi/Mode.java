package dev.holdfast.spi;

/**
 * What a claim can be held beside.
 *
 * @param code its stored form: 0 for exclusive, -1 for shared, or N for one of N permits
 */
public record Mode(int code) {
    /** Held alone. */
    public static final Mode EXCLUSIVE = new Mode(0);

    /** Held beside other shared claims. */
    public static final Mode SHARED = new Mode(-1);

    /** Refuses a code that no mode has. */
    public Mode {
        if (code < -1) {
            throw new IllegalArgumentException("No mode has the code " + code);
        }
    }

    /** Whether this is {@link #EXCLUSIVE}. */
    public boolean isExclusive() {
        return code == 0;
    }

    /** Whether this is {@link #SHARED}. */
    public boolean isShared() {
        return code == -1;
    }

    /** Whether this is one of {@link #code} permits. */
    public boolean isPermit() {
        return code > 0;
    }

    @Override
    public String toString() {
        return isExclusive() ? "exclusive" : isShared() ? "shared" : "permit/" + code;
    }
}
