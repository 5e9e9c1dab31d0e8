package dev.holdfast.tck;

import java.util.Locale;

/** What can be wrong with a {@link BrokenStore}, and the rule that it breaks. */
enum Defect {
    NONE(null),
    TRY_IGNORES_RIVALS(Rule.EXCLUSION),
    DELETED_WAITER_IS_TOLD_IT_WON(Rule.EXCLUSION),
    TOKEN_RESETS(Rule.FENCING),
    NO_ROOM_FOR_HAND_OFFS(Rule.FENCING),
    UNDERSTATES_ITS_TOKEN_SKEW(Rule.FENCING, "busyNameIsNoFurtherAheadOfANewOneThanTheStatedSkew"),
    TOKENS_RESTART_WITH_THE_DATA(Rule.FENCING, "tokensRiseWhenTheTargetOfAMigrationLosesItsData"),
    FREES_LOCKS_ONLY_BY_EXPIRY(Rule.LOSS_FIRST, "jdkLockWithAFixedLeaseCanBeLeftToExpire"),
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
    RECORDS_NEVER_EXPIRE(Rule.RUN_ONCE),
    RECORDS_LAST_TWO_SECONDS_AT_LEAST(Rule.RUN_ONCE, "jobWithAPeriodOfHalfItsIntervalRunsAtEveryTick"),
    RECORDS_LAST_WHOLE_SECONDS_ROUNDED_DOWN(Rule.RUN_ONCE, "periodNeverEndsEarly"),
    READ_MISSES_RECORDS_THAT_EXPIRE(Rule.RUN_ONCE, "runWithNoPeriodIsSkippedWithinThePeriodOfAnEarlierRun");

    final Rule broken;

    /** The check that must reject it, or null if any check of its rule may. */
    final String check;

    Defect(Rule broken) {
        this(broken, null);
    }

    Defect(Rule broken, String check) {
        this.broken = broken;
        this.check = check;
    }

    String url() {
        return "broken://" + name().replace('_', '-').toLowerCase(Locale.ROOT);
    }
}
