package dev.holdfast.bench;

import static dev.holdfast.bench.Kind.EXCLUSIVE;

import java.time.Duration;
import java.util.List;
import java.util.random.RandomGenerator;

/** Who asks for which locks, and for how long each is held. */
enum Load {
    SOLO(Suite.CORE, 1, 1, EXCLUSIVE, Names.Pattern.NEW, 0),
    WIDE(Suite.CORE, 1, 64, EXCLUSIVE, Names.Pattern.NEW, 0),
    HOT(Suite.CORE, 4, 16, EXCLUSIVE, Names.Pattern.ONE, 5),
    RELAY(Suite.CORE, 4, 1, EXCLUSIVE, Names.Pattern.ONE, 5),

    FAIR(Suite.KINDS, 4, 4, Kind.FAIR, Names.Pattern.ONE, 5),
    /** Nine reads to one write. */
    READ_WRITE(Suite.KINDS, 4, 4, Kind.READ, Names.Pattern.ONE, 5),
    SEMAPHORE(Suite.KINDS, 4, 4, Kind.SEMAPHORE, Names.Pattern.ONE, 5),
    MULTI(Suite.KINDS, 4, 4, Kind.MULTI, Names.Pattern.THREE_OF_EIGHT, 5),

    ASYNC(Suite.CASES, 1, 1, Kind.ASYNC, Names.Pattern.SIXTY_FOUR_NEW, 0),
    AS_LOCK(Suite.CASES, 4, 16, Kind.JDK, Names.Pattern.ONE, 5),
    /** Single attempts on a name that another client holds throughout. */
    BUSY(Suite.CASES, 1, 1, Kind.TRY, Names.Pattern.ONE, 0),
    SKEWED(Suite.CASES, 4, 16, EXCLUSIVE, Names.Pattern.SKEWED, 5),
    LONG_NAMES(Suite.CASES, 1, 64, EXCLUSIVE, Names.Pattern.NEW_AND_LONG, 0),
    HOLD_1MS(Suite.CASES, 4, 4, EXCLUSIVE, Names.Pattern.ONE, 1_000),
    HOLD_10MS(Suite.CASES, 4, 4, EXCLUSIVE, Names.Pattern.ONE, 10_000),
    VIRTUAL_WIDE(Suite.CASES, 1, 10_000, EXCLUSIVE, Names.Pattern.NEW, 0),
    VIRTUAL_HOT(Suite.CASES, 4, 2_500, EXCLUSIVE, Names.Pattern.ONE, 5);

    final Suite suite;
    final int clients;
    final int threads;
    final Names.Pattern names;
    final Duration hold;
    private final Kind kind;

    Load(Suite suite, int clients, int threads, Kind kind, Names.Pattern names, int holdMicros) {
        this.suite = suite;
        this.clients = clients;
        this.threads = threads;
        this.kind = kind;
        this.names = names;
        this.hold = Duration.ofNanos(holdMicros * 1000L);
    }

    List<Kind> kinds() {
        return this == READ_WRITE ? List.of(Kind.READ, Kind.WRITE) : List.of(kind);
    }

    Kind nextKind(RandomGenerator random) {
        return this == READ_WRITE && random.nextInt(10) == 0 ? Kind.WRITE : kind;
    }

    boolean isVirtual() {
        return this == VIRTUAL_WIDE || this == VIRTUAL_HOT;
    }
}
