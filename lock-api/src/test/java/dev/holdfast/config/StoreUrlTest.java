package dev.holdfast.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.LockConfigException;
import java.net.URLEncoder;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class StoreUrlTest {
    private static StoreUrl url(String text) {
        return new StoreUrl("holdfast.url", text);
    }

    @Test
    void readsEachPart() {
        StoreUrl url = url("ETCD://me:p%40s+s@a,b:1,[::1]:2,[::2]/x%20y?lease=2s");
        assertThat(url.scheme).isEqualTo("etcd");
        assertThat(url.endpoints(9)).containsExactly("a:9", "b:1", "[::1]:2", "[::2]:9");
        assertThat(List.of(url.username, url.password, url.path)).containsExactly("me", "p@s+s", "x y");
        assertThat(url.query).isEqualTo(Map.of("lease", "2s"));
        assertThat(url).hasToString("etcd://a,b:1,[::1]:2,[::2]/x%20y");
    }

    @Test
    void anyEncodedPasswordIsDecodedOnce() {
        Random random = new Random(4);
        for (int i = 0; i < 5_000; i++) {
            String password = noise(random, "@#%+:/?& aé25");
            String encoded = URLEncoder.encode(password, UTF_8).replace("+", "%20");
            assertThat(url("redis://:" + encoded + "@host").password).isEqualTo(password);
        }
    }

    @Test
    void aPasswordThatIsNotEncodedIsNeverShown() {
        Random random = new Random(5);
        for (int i = 0; i < 20_000; i++) {
            String password = noise(random, "#%+:/?&=1") + "SECRET" + noise(random, "#%+:/?&=1");
            for (String text : List.of(
                    "redis://me:" + password + "@host:1",
                    "jdbc:mysql://me:" + password + "@host/db",
                    "jdbc:postgresql://host/db?password=" + password)) {
                assertThat(shown(text)).as(text).doesNotContain("SECRET");
            }
        }
    }

    @Test
    void aKeyThatWasPastedIntoAJdbcUrlIsASecret() {
        assertThat(url("jdbc:postgresql://host/db?sslkey=MIGHAgEA&ssl=true").secrets)
                .contains("MIGHAgEA");
    }

    @Test
    void noiseIsReadOrRefusedButNeverCrashes() {
        Random random = new Random(6);
        for (int i = 0; i < 50_000; i++) {
            String start = List.of("", "a:", "a://", "jdbc:", "JDBC:").get(random.nextInt(5));
            assertThat(shown(start + noise(random, "ab19:/?@&=%,[]. \n😀"))).isNotEmpty();
        }
    }

    private static String shown(String text) {
        try {
            StoreUrl url = url(text);
            return url + " " + url.query.keySet();
        } catch (LockConfigException e) {
            return e.getMessage();
        }
    }

    private static String noise(Random random, String alphabet) {
        return random.ints(1 + random.nextInt(8), 0, alphabet.length())
                .mapToObj(i -> alphabet.substring(i, i + 1))
                .collect(Collectors.joining());
    }
}
