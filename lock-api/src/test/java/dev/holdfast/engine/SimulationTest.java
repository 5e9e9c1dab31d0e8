package dev.holdfast.engine;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/** Seeded schedules. {@code -Dschedules=N} sets how many, and {@code -Dseed=N} the first. */
class SimulationTest {
    private static final int SCHEDULES = Integer.getInteger("schedules", 600);
    private static final long FIRST_SEED = Long.getLong("seed", 0);

    @Test
    void noScheduleBreaksAPromise() {
        long grants = 0;
        try (EngineLog log = new EngineLog()) {
            for (long seed = FIRST_SEED; seed < FIRST_SEED + SCHEDULES; seed++) {
                Schedule schedule = new Schedule(seed);
                try {
                    assertThat(seed % 4 == 0 ? schedule.runMove() : schedule.runOnOneStore())
                            .isEmpty();
                    assertThat(log.thrown).isEmpty();
                } catch (AssertionError | RuntimeException e) {
                    log.thrown.forEach(e::addSuppressed);
                    throw new AssertionError("Seed " + seed, e);
                }
                grants += schedule.grants;
            }
        }
        assertThat(grants).isGreaterThan(5L * SCHEDULES);
        System.out.println(SCHEDULES + " schedules, " + grants + " grants");
    }

    @Test
    void aSeedAlwaysGivesTheSameRun() {
        try (EngineLog log = new EngineLog()) {
            for (long seed = 0; seed < 10; seed++) {
                Schedule first = new Schedule(seed);
                Schedule second = new Schedule(seed);
                assertThat(first.runMove()).isEqualTo(second.runMove());
                assertThat(first.grants).isEqualTo(second.grants);
            }
            assertThat(log.thrown).isEmpty();
        }
    }
}
