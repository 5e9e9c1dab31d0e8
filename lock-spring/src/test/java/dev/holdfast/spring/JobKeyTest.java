package dev.holdfast.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.holdfast.LockConfigException;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A job that runs once for each tenant. */
class JobKeyTest extends SpringCase {
    static class Keyed {
        @RunOnce(name = "sync", key = "#tenant", atLeast = "1h")
        Optional<String> sync(Object tenant) {
            return Optional.of(CurrentHold.get().name());
        }
    }

    static class Template {
        @RunOnce(name = "sync-#{#tenant}", atLeast = "1h")
        void sync(String tenant) {}
    }

    static class Sum {
        @RunOnce(name = "'t:' + #tenant", atLeast = "1h")
        void sync(String tenant) {}
    }

    static class Variable {
        @RunOnce(name = "#tenant", atLeast = "1h")
        void sync(String tenant) {}
    }

    static class LockedTemplate {
        @Locked("'sync-#{#tenant}'")
        void sync(String tenant) {}
    }

    static class PlainText {
        @RunOnce(name = "ada's report #2 + totals", atLeast = "1h")
        String report(String title) {
            return CurrentHold.get().name();
        }
    }

    @Test
    void eachValueOfTheKeyIsAJobOfItsOwn() {
        application(Keyed.class).run(context -> {
            Keyed jobs = context.getBean(Keyed.class);
            assertThat(jobs.sync("north")).contains("sync:north");
            assertThat(jobs.sync("south")).contains("sync:south");
            assertThat(jobs.sync("north")).isEmpty();
            assertThatIllegalArgumentException().isThrownBy(() -> jobs.sync(null));
            assertThatIllegalArgumentException().isThrownBy(() -> jobs.sync(List.of("a", "b")));
        });
    }

    @ParameterizedTest
    @ValueSource(classes = {Template.class, Sum.class, Variable.class, LockedTemplate.class})
    void anExpressionThatWouldBeTakenAsTextStopsStartUp(Class<?> bean) {
        application(bean)
                .run(context -> assertThat(context)
                        .getFailure()
                        .isInstanceOf(LockConfigException.class)
                        .hasMessageContaining(bean.getSimpleName() + ".sync"));
    }

    @Test
    void aNameThatIsNoExpressionStaysText() {
        application(PlainText.class)
                .run(context ->
                        assertThat(context.getBean(PlainText.class).report("x")).isEqualTo("ada's report #2 + totals"));
    }
}
