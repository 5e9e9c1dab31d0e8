package dev.holdfast.session;

/** One unbroken stretch of a client's registration with a store. A hold is valid only within the one in which it was granted. */
final class RegistrationLease {
    /** For the registration's own claim, which no other bounds. */
    static final RegistrationLease ENDLESS = new RegistrationLease(0);

    private volatile long validUntil;
    private volatile boolean over;

    RegistrationLease(long validUntil) {
        this.validUntil = validUntil;
    }

    boolean isValid(long now) {
        return this == ENDLESS || (!over && now - validUntil < 0);
    }

    void extend(long until, long now) {
        if (isValid(now) && until - validUntil > 0) {
            validUntil = until;
        }
    }

    void end() {
        over = true;
    }
}
