package dev.holdfast.tck;

import java.util.Locale;

/** What can be wrong with a {@link BrokenStore}, and the rule that it breaks. */
enum Defect {
    NONE(null),
    TRY_IGNORES_RIVALS(Rule.EXCLUSION),
    DELETED_WAITER_IS_TOLD_IT_WON(Rule.EXCLUSION),
    TOKEN_RESETS(Rule.FENCING),
    NO_ROOM_FOR_HAND_OFFS(Rule.FENCING),
    EXPIRES_EARLY(Rule.LOSS_FIRST),
    OVERSTATES_THE_LEASE(Rule.LOSS_FIRST),
    RENEWAL_CHECKS_NOTHING(Rule.LOSS_FIRST),
    RELEASE_WITHOUT_OWNER_CHECK(Rule.OWNER_RELEASES),
    NO_EXPIRY(Rule.NO_ORPHANS),
    RETRY_COUNTS_TWICE(Rule.NO_ORPHANS),
    RELEASE_IS_LAZY(Rule.RELEASE_VISIBLE),
    LOST_WAKE_UP(Rule.NO_STARVATION),
    READERS_PASS_WRITERS(Rule.NO_STARVATION),
    FOLDS_CASE(Rule.EXACT_NAMES),
    TRUNCATES_NAMES(Rule.EXACT_NAMES),
    KEEPS_EVERY_NAME(Rule.NOTHING_ACCUMULATES),
    LAST_COMES_FIRST(Rule.FAIR),
    WAKES_EVERYONE(Rule.FAIR),
    ONE_PERMIT_TOO_MANY(Rule.SEMAPHORE),
    RECORDS_NEVER_EXPIRE(Rule.RUN_ONCE);

    final Rule broken;

    Defect(Rule broken) {
        this.broken = broken;
    }

    String url() {
        return "broken://" + name().replace('_', '-').toLowerCase(Locale.ROOT);
    }
}
