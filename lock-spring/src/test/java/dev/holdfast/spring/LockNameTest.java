package dev.holdfast.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.sql.Timestamp;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Calendar;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class LockNameTest extends SpringCase {
    record Order(Object id) {}

    public static class Keys {
        public String format(byte[] id) {
            return "key:" + id[0];
        }
    }

    static class Names {
        @Locked("#id")
        String whole(Object id) {
            return CurrentHold.get().name();
        }

        @Locked("'order:' + #p0")
        String joined(Object id) {
            return CurrentHold.get().name();
        }

        @Locked("'it''s:' + #a + (#a + #b) + ':' + #b")
        String summed(int a, int b) {
            return CurrentHold.get().name();
        }

        @Locked("'it''s:' + #a + #b + ':' + #b")
        String chained(int a, int b) {
            return CurrentHold.get().name();
        }

        @Locked("#order.id() + ':order'")
        String nested(Order order) {
            return CurrentHold.get().name();
        }

        @Locked("'order:%s'.formatted(#id)")
        String formatted(Object id) {
            return CurrentHold.get().name();
        }

        @Locked("T(String).format(T(java.util.Locale).ROOT, '%s:%tF', #id, #day)")
        String dated(Object id, LocalDate day) {
            return CurrentHold.get().name();
        }

        @Locked("T(String).valueOf(#id)")
        String spelled(Object id) {
            return CurrentHold.get().name();
        }

        @Locked("T(String).join(':', #parts)")
        String listed(Object parts) {
            return CurrentHold.get().name();
        }

        @Locked("@keys.format(#id)")
        String byBean(byte[] id) {
            return CurrentHold.get().name();
        }

        @Locked("'order:' + ('' + #id) + (#suffix ?: '')")
        String suffixed(String id, String suffix) {
            return CurrentHold.get().name();
        }

        @Locked("#all ? #orders.!['order:' + id()] : 'none'")
        String each(boolean all, List<Order> orders) {
            return CurrentHold.get().name();
        }

        @Locked("'${shop:main}:' + (#id ?: 'guest').toUpperCase() + ':' + @environment.getProperty('region')")
        String elaborate(String id) {
            return CurrentHold.get().name();
        }
    }

    @Test
    void aNullOrEmptyKeyFailsAndNeverBecomesOneSharedLock() {
        application(Names.class).run(context -> {
            Names names = context.getBean(Names.class);
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> names.joined(null))
                    .withMessageContainingAll("Names.joined", "'order:' + #p0", "null");
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> names.joined(""))
                    .withMessageContainingAll("Names.joined", "empty");
            assertThatIllegalArgumentException().isThrownBy(() -> names.nested(new Order("")));
            assertThatIllegalArgumentException().isThrownBy(() -> names.formatted(null));
            assertThatIllegalArgumentException().isThrownBy(() -> names.formatted(""));
            assertThatIllegalArgumentException().isThrownBy(() -> names.suffixed("", "a"));
            assertThatIllegalArgumentException().isThrownBy(() -> names.joined(Optional.empty()));
            assertThatIllegalArgumentException().isThrownBy(() -> names.nested(new Order(null)));
            assertThatIllegalArgumentException().isThrownBy(() -> names.nested(null));
            assertThatIllegalArgumentException().isThrownBy(() -> names.each(true, List.of(new Order(null))));
            assertThat(names.each(false, List.of(new Order(null)))).isEqualTo("none");
            assertThatIllegalArgumentException().isThrownBy(() -> names.whole(null));
            assertThatIllegalArgumentException().isThrownBy(() -> names.whole(""));
            assertThatIllegalArgumentException().isThrownBy(() -> names.whole(List.of()));
            assertThatIllegalArgumentException().isThrownBy(() -> names.whole("x".repeat(513)));
        });
    }

    @Test
    void aValueWhoseTextDiffersBetweenNodesIsRefused() {
        application(Names.class).run(context -> {
            Names names = context.getBean(Names.class);
            for (Object value : List.of(
                    new Object(),
                    new byte[] {1},
                    List.of(1, 2),
                    Map.of(1, 2, 3, 4),
                    Date.from(Instant.EPOCH),
                    Timestamp.from(Instant.EPOCH),
                    Calendar.getInstance(),
                    Optional.of(new Object()))) {
                assertRefused(() -> names.joined(value));
                assertRefused(() -> names.formatted(value));
                assertRefused(() -> names.dated(value, LocalDate.EPOCH));
                assertRefused(() -> names.spelled(value));
                assertRefused(() -> names.listed(List.of("a", value)));
                assertRefused(() -> names.listed(new Object[] {"a", value}));
            }
            assertRefused(() -> names.listed(Set.of("a", "b")));
        });
    }

    private static void assertRefused(Runnable call) {
        assertThatIllegalArgumentException().isThrownBy(call::run).withMessageContaining("such as its id");
    }

    @Test
    void methodsStillGetTheValuesThatTheyNeed() {
        application(Names.class).withBean("keys", Keys.class).run(context -> {
            Names names = context.getBean(Names.class);
            assertThat(names.dated(7, LocalDate.EPOCH)).isEqualTo("7:1970-01-01");
            assertThat(names.formatted(Optional.of(7))).isEqualTo("order:7");
            assertThat(names.listed(List.of("a", "b"))).isEqualTo("a:b");
            assertThat(names.listed(new String[] {"a", "b"})).isEqualTo("a:b");
            assertThat(names.byBean(new byte[] {7})).isEqualTo("key:7");
        });
    }

    @Test
    void valuesDefaultsPropertiesAndBeansMakeNames() {
        application(Names.class).withPropertyValues("region=eu").run(context -> {
            Names names = context.getBean(Names.class);
            UUID id = UUID.randomUUID();
            assertThat(names.joined(id)).isEqualTo("order:" + id);
            assertThat(names.summed(1, 2)).isEqualTo("it's:13:2");
            assertThat(names.chained(1, 2)).isEqualTo("it's:12:2");
            assertThat(names.formatted(id)).isEqualTo("order:" + id);
            assertThat(names.suffixed("1", null)).isEqualTo("order:1");
            assertThat(names.whole(42)).isEqualTo("42");
            assertThat(names.nested(new Order(TimeUnit.DAYS))).isEqualTo("DAYS:order");
            assertThat(names.elaborate(null)).isEqualTo("main:GUEST:eu");
        });
    }

    @Test
    void argumentsStayText() {
        List<String> pieces = List.of("'", " + ", "#id", "#{1+1}", "${region}", "T(Math).PI", "@environment", "é", "%");
        Random random = new Random(6);
        application(Names.class).withPropertyValues("region=eu").run(context -> {
            Names names = context.getBean(Names.class);
            for (int i = 0; i < 300; i++) {
                String text = String.join(
                        "",
                        random.ints(1 + random.nextInt(4), 0, pieces.size())
                                .mapToObj(pieces::get)
                                .toList());
                assertThat(names.whole(text)).isEqualTo(text);
                assertThat(names.joined(text)).isEqualTo("order:" + text);
            }
        });
    }
}
