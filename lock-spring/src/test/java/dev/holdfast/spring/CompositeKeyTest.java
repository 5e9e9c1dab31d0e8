package dev.holdfast.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.time.DayOfWeek;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Date;
import java.util.EnumSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;

/** A key that is made of other values gives every node the same name, or is refused. */
class CompositeKeyTest extends SpringCase {
    record Key(Object part) {}

    /** Its text is written by hand, as an IDE or Lombok would write it. */
    static final class ClassKey {
        private final Object part;

        ClassKey(Object part) {
            this.part = part;
        }

        @Override
        public String toString() {
            return "ClassKey(" + part + ")";
        }
    }

    @SuppressWarnings("ArrayRecordComponent")
    record Digest(byte[] bytes, Date unshown) {
        @Override
        public String toString() {
            return HexFormat.of().formatHex(bytes);
        }
    }

    static class Names {
        @Locked("#key")
        String whole(Object key) {
            return CurrentHold.get().name();
        }

        @Locked("'key:' + #key")
        String joined(Object key) {
            return CurrentHold.get().name();
        }

        @Locked("'key:'.concat(#key.toString())")
        String spelled(Object key) {
            return CurrentHold.get().name();
        }
    }

    private static final List<UnaryOperator<Object>> WRAPPERS =
            List.of(Key::new, ClassKey::new, List::of, Optional::of);

    private static Object wrapped(Object value, Random random) {
        Object key = value;
        for (int depth = random.nextInt(12); depth > 0; depth--) {
            key = WRAPPERS.get(random.nextInt(WRAPPERS.size())).apply(key);
        }
        return new Key(key);
    }

    private static List<Function<Object, String>> expressions(Names names) {
        return List.of(names::whole, names::joined, names::spelled);
    }

    @Test
    void aKeyThatShowsAnUnstableValueAtAnyDepthIsRefused() {
        Random random = new Random(4);
        application(Names.class).run(context -> {
            for (Object value : List.of(
                    new byte[] {1}, new Object(), Date.from(Instant.EPOCH), Set.of("a", "b"), Map.of(1, 2, 3, 4))) {
                for (int i = 0; i < 30; i++) {
                    Object key = i == 0 ? new Key(value) : wrapped(value, random);
                    for (Function<Object, String> call : expressions(context.getBean(Names.class))) {
                        assertThatIllegalArgumentException()
                                .as("%s", key)
                                .isThrownBy(() -> call.apply(key))
                                .withMessageContainingAll(value.getClass().getTypeName(), "such as its id");
                    }
                }
            }
        });
    }

    @Test
    void aKeyOfStableValuesIsNamedByItsText() {
        Random random = new Random(4);
        application(Names.class).run(context -> {
            for (Object value : List.of(
                    "ada@1f2e3d",
                    7L,
                    new UUID(1, 2),
                    LocalDate.EPOCH,
                    EnumSet.of(DayOfWeek.MONDAY, DayOfWeek.FRIDAY),
                    new TreeSet<>(Set.of("a", "b")),
                    new Digest(new byte[] {1}, Date.from(Instant.EPOCH)))) {
                for (int i = 0; i < 30; i++) {
                    Object key = wrapped(value, random);
                    for (Function<Object, String> call : expressions(context.getBean(Names.class))) {
                        assertThat(call.apply(key)).isIn(key.toString(), "key:" + key);
                    }
                }
            }
        });
    }
}
