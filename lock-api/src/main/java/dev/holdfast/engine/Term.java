package dev.holdfast.engine;

/** One unbroken stretch of a client's registration with a store. A hold is valid only within the term of its grant. */
final class Term {
    /** For the registration's own claim, which no other bounds. */
    static final Term ENDLESS = new Term(0);

    private volatile long validUntil;
    private volatile boolean over;

    Term(long validUntil) {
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
