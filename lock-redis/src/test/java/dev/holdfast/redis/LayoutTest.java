package dev.holdfast.redis;

import static dev.holdfast.spi.Request.Action.CHECK;
import static dev.holdfast.spi.Request.Action.RELEASE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.spi.Name;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.StoredClaim;
import dev.holdfast.spi.StoredRecord;
import dev.holdfast.testbed.Deployment;
import dev.holdfast.testbed.RedLockServers;
import dev.holdfast.testbed.RedisConsole;
import dev.holdfast.testbed.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class LayoutTest {
    private static final Layout CLUSTER = new Layout("shop", true, false);

    @Test
    void opensWhatVersionOneStored() throws IOException {
        try (RedisServer server = RedisServer.start()) {
            assertOpens(server, server.plainUrl(), "layout-1-redis.txt");
        }
        try (RedLockServers servers = RedLockServers.start()) {
            assertOpens(servers, servers.plainUrl(), "layout-1-redlock.txt");
        }
    }

    private static void assertOpens(Deployment deployment, String url, String records) throws IOException {
        for (String file : List.of("layout-1.txt", records)) {
            for (String command : Files.readAllLines(Path.of("src/test/resources/dev/holdfast/redis", file))) {
                deployment.nodes().forEach(node -> RedisConsole.ask(node, (Object[]) command.split("\t")));
            }
        }
        try (BareStore bare = new BareStore(url)) {
            List<StoredClaim> claims = bare.store.claims(Name.of("order/42")).join();
            assertThat(claims)
                    .extracting(c -> c.claim().id() + " " + c.claim().mode() + " "
                            + c.claim().details() + " " + c.token())
                    .containsExactly("aaaa.1 exclusive host=a 7000000000000000", "bbbb.1 shared host=b 0");
            assertThat(bare.store.names("order/", null).join().names()).containsExactly(Name.of("order/42"));
            assertThat(bare.store.records().join()).containsExactly(new StoredRecord(Name.of("job"), "ran", null));

            bare.apply(RELEASE, claims.get(0).claim());
            assertThat(((Outcome.Granted) bare.apply(CHECK, claims.get(1).claim())).token())
                    .isGreaterThan(7_000_000_000_000_000L);
        }
    }

    @Test
    void clusterKeysStayWhereVersionOnePutThem() {
        assertThat(CLUSTER.lockKey(Name.of("order/42"))).isEqualTo("holdfast:{20261}:shop:lock:order%2F42");
    }

    @Test
    void everySlotHasATag() {
        assertThat(Slots.of("123456789")).isEqualTo(0x31C3);
        for (int slot = 0; slot < Slots.COUNT; slot++) {
            assertThat(Slots.of(CLUSTER.root(slot) + "waiters:{other}")).isEqualTo(slot);
        }
    }

    @Test
    void differentNamesHaveDifferentKeysInTheirOwnSlots() {
        Random random = new Random(7);
        String alphabet = "{}:*a%7B#é~";
        Map<String, Name> names = new HashMap<>();
        for (int i = 0; i < 20_000; i++) {
            String text = IntStream.rangeClosed(0, random.nextInt(5))
                    .mapToObj(n -> String.valueOf(alphabet.charAt(random.nextInt(alphabet.length()))))
                    .collect(Collectors.joining());
            Name name = random.nextBoolean() ? Name.of(text) : Name.reserved(text);
            String key = CLUSTER.lockKey(name);
            assertThat(names.computeIfAbsent(key, absent -> name)).isEqualTo(name);
            assertThat(Slots.of(key)).isEqualTo(CLUSTER.lockSlot(name));
            assertThat(CLUSTER.name(Layout.LOCK, key)).contains(name);
        }
    }

    @Test
    void aNativeNameOnAClusterNeedsATagOrNoBraces() {
        Layout layout = new Layout("shop", true, true);
        List.of("a", "{a}", "x{a}{", "}{a}").forEach(name -> layout.check(Name.of(name)));
        for (String name : List.of("a{b", "a{}b", "a}b", "}{", "{}{a}")) {
            assertThatThrownBy(() -> layout.check(Name.of(name))).hasMessageContaining("hash tag");
        }
    }
}
