package dev.holdfast.tck;

/** The rules of {@code docs/guarantees.md}. */
enum Rule {
    EXCLUSION(1, "Exclusion"),
    FENCING(2, "Fencing"),
    LOSS_FIRST(3, "Loss comes first"),
    OWNER_RELEASES(4, "Only the owner releases"),
    NO_ORPHANS(5, "No orphans"),
    RELEASE_VISIBLE(6, "Release is visible"),
    THREE_OUTCOMES(7, "Three outcomes"),
    NO_STARVATION(8, "No starvation"),
    EXACT_NAMES(9, "Names are exact"),
    NOTHING_ACCUMULATES(10, "Nothing accumulates"),
    NO_WALL_CLOCK(11, "No client wall clock"),
    NO_WEAKENING(12, "No silent weakening"),
    FAIR(13, "Fair locks"),
    READ_WRITE(14, "Read/write locks"),
    SEMAPHORE(15, "Semaphores"),
    MULTI_LOCK(16, "Multi-locks"),
    STRIPED(17, "Striped locks"),
    RUN_ONCE(18, "Run once"),
    ELECTION(19, "Leader election"),
    SINGLE_FLIGHT(20, "Single flight");

    final int number;
    final String title;

    Rule(int number, String title) {
        this.number = number;
        this.title = title;
    }
}
