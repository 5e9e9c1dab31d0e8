package dev.holdfast.tck;

import static dev.holdfast.tck.Trial.assertFree;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockInfo;
import dev.holdfast.spi.Name;
import dev.holdfast.tck.Check.Stage;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/** Different strings are different locks. */
final class NameChecks {
    private static final List<String> AWKWARD = List.of(
            "a",
            "A",
            "á",
            "a\u0301",
            "a ",
            " a",
            " ",
            "a/1",
            "a/",
            "/a",
            "a//1",
            "ab",
            "a%2F1",
            "a%",
            "a_",
            "a+b",
            "a b",
            "x",
            "{x}",
            "{}",
            "}{",
            "{x",
            "x}",
            "{}x{x}",
            ".",
            "..",
            "a/../x",
            "*",
            "?",
            "[a]",
            "\\",
            "a\0",
            "a\n",
            "a\r\n",
            "'; DROP TABLE t; --",
            "\"]] return 1 --",
            "%s${x}",
            "~control",
            "~clients",
            "zookeeper",
            "lock-0000000001",
            "1",
            "01",
            "1.0",
            "null",
            "ß",
            "ss",
            "锁",
            "🔒",
            "🔓",
            "\uffff",
            "\ue000",
            "n".repeat(511) + "1",
            "n".repeat(511) + "2",
            "🔒".repeat(128),
            "🔒".repeat(127) + "🔓");

    private NameChecks() {}

    @Check(rule = Rule.EXACT_NAMES, stage = Stage.WAITING)
    static void awkwardNamesAndNamespacesStayApart(Trial t) throws Exception {
        String namespace = "tck-" + Subject.unique();
        LockClient one = t.own(t.subject.connect(namespace));
        LockClient other = t.own(t.subject.connect(namespace));
        LockClient stranger = t.own(t.subject.connect(namespace.toUpperCase(Locale.ROOT)));
        // Neighbours in the list are alike, so they go to different clients: only the store can tell them apart.
        List<Hold> holds = new ArrayList<>();
        for (String name : AWKWARD) {
            Optional<Hold> hold =
                    (holds.size() % 2 == 0 ? one : other).lock(name).tryAcquire();
            assertThat(hold)
                    .as("the lock %s, beside those before it", Name.quote(name))
                    .isPresent();
            holds.add(t.own(hold.orElseThrow()));
        }
        List<CompletableFuture<Optional<Hold>>> rivals = IntStream.range(0, AWKWARD.size())
                .mapToObj(i -> (i % 2 == 0 ? other : one).lock(AWKWARD.get(i)).tryAcquireAsync(Duration.ZERO))
                .toList();
        for (CompletableFuture<Optional<Hold>> rival : rivals) {
            assertThat(Time.get(rival).map(Hold::name)).as("granted twice").isEmpty();
        }
        for (String prefix : List.of("", "a", "a/", "a%", "a_", "A", "*", "{", ".", "~", "🔒")) {
            assertThat(other.list(prefix))
                    .extracting(LockInfo::name)
                    .as("the names that start with %s", Name.quote(prefix))
                    .containsExactlyInAnyOrderElementsOf(AWKWARD.stream()
                            .filter(name -> name.startsWith(prefix))
                            .toList());
        }
        assertThat(stranger.list("")).as("another namespace's locks").isEmpty();
        assertFree(stranger.lock("a"));
        Time.throughout(t.lease(), "all are renewed", () -> holds.stream().allMatch(Hold::isValid));
        Time.getAll(holds.stream().map(Hold::closeAsync).toList());
        assertThat(one.list("")).isEmpty();
    }

    @Check(rule = Rule.EXACT_NAMES)
    static void badNamesAreRefusedWithNoIo(Trial t) {
        LockClient client = t.a();
        for (String name : List.of("", "n".repeat(513), "é".repeat(257), "half\ud83d", "\udd12half")) {
            assertThatThrownBy(() -> client.lock(name)).isInstanceOf(IllegalArgumentException.class);
            assertThatThrownBy(() -> client.readWriteLock(name)).isInstanceOf(IllegalArgumentException.class);
            assertThatThrownBy(() -> client.lockAll(List.of(t.name, name)))
                    .isInstanceOf(IllegalArgumentException.class);
            assertThatThrownBy(() -> client.inspect(name)).isInstanceOf(IllegalArgumentException.class);
        }
    }
}
