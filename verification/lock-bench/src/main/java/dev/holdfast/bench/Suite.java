package dev.holdfast.bench;

/** A group of measurements with one report. */
enum Suite {
    CORE,
    KINDS,
    CASES,
    SCALE,
    MICRO,
    ANNOTATED,
    COMMAND;

    boolean forksForEachStore() {
        return this != MICRO && this != ANNOTATED && this != COMMAND;
    }
}
