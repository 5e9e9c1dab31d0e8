package dev.holdfast.bench;

import java.util.List;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.AtomicLong;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The names of one run, which no other run uses, and the check that their holders never conflict. */
final class Names {
    enum Pattern {
        NEW,
        NEW_AND_LONG,
        SIXTY_FOUR_NEW,
        ONE,
        THREE_OF_EIGHT,
        /** 1,000 names, of which the nth is asked for about 1/n as often as the first. */
        SKEWED
    }

    /** The names for one cycle. Those that other threads may also draw have a slot each. */
    record Draw(List<String> names, List<Integer> slots) {}

    private static final int SLOTS = 1000;
    private static final int LONGEST = 512;
    /** A name's capacity. An exclusive holder takes all of it, a permit its part, and a reader 1. */
    private static final int WHOLE = 1 << 16;

    private static final AtomicLong SERIAL = new AtomicLong();

    private final Pattern pattern;
    private final List<Draw> shared;
    private final AtomicIntegerArray taken = new AtomicIntegerArray(SLOTS);

    Names(Pattern pattern) {
        String prefix = fresh();
        this.pattern = pattern;
        this.shared = IntStream.range(0, SLOTS)
                .mapToObj(slot -> new Draw(List.of(prefix + "-" + slot), List.of(slot)))
                .toList();
    }

    static String fresh() {
        return "order-" + SERIAL.incrementAndGet();
    }

    Draw draw(RandomGenerator random) {
        return switch (pattern) {
            case NEW -> new Draw(List.of(fresh()), List.of());
            case NEW_AND_LONG -> new Draw(List.of(lengthen(fresh())), List.of());
            case SIXTY_FOUR_NEW ->
                new Draw(Stream.generate(Names::fresh).limit(64).toList(), List.of());
            case ONE -> shared.get(0);
            case SKEWED -> shared.get((int) Math.pow(SLOTS + 1, random.nextDouble()) - 1);
            case THREE_OF_EIGHT -> {
                // Sorted, because the peers' multi-locks take their names in the order given.
                List<Integer> slots =
                        random.ints(0, 8).distinct().limit(3).sorted().boxed().toList();
                yield new Draw(
                        slots.stream()
                                .map(slot -> shared.get(slot).names().get(0))
                                .toList(),
                        slots);
            }
        };
    }

    /** Notes a new holder, and returns false if it conflicts with a present one. */
    boolean enter(Draw draw, Kind kind) {
        boolean fits = true;
        for (int slot : draw.slots()) {
            fits &= taken.addAndGet(slot, weight(kind)) <= WHOLE;
        }
        return fits;
    }

    void leave(Draw draw, Kind kind) {
        for (int slot : draw.slots()) {
            taken.addAndGet(slot, -weight(kind));
        }
    }

    private static int weight(Kind kind) {
        return switch (kind) {
            case READ -> 1;
            case SEMAPHORE -> WHOLE / Kind.PERMITS;
            default -> WHOLE;
        };
    }

    private static String lengthen(String name) {
        return "n".repeat(LONGEST - name.length()) + name;
    }
}
