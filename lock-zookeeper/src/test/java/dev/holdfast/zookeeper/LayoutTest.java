package dev.holdfast.zookeeper;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.spi.Claim;
import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Name;
import java.util.Collections;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import org.apache.curator.framework.recipes.locks.StandardLockInternalsDriver;
import org.apache.zookeeper.client.ZKClientConfig;
import org.apache.zookeeper.common.PathUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LayoutTest {
    @Test
    void everyNameHasALegalPathOfItsOwn() {
        Random random = new Random(1);
        int[] alphabet =
                "ab./%~- \0\n\u00e9\ue000\ufff5\ud83d\ude00".codePoints().toArray();
        Layout layout = new Layout("/base", "shop", false);
        Map<String, String> textByPath = new HashMap<>();
        for (int i = 0; i < 20_000; i++) {
            int[] points = random.ints(1 + random.nextInt(5), 0, alphabet.length)
                    .map(index -> alphabet[index])
                    .toArray();
            String text = new String(points, 0, points.length);
            String path = layout.lock(Name.of(text));
            PathUtils.validatePath(path);
            assertThat(textByPath.computeIfAbsent(path, absent -> text)).isEqualTo(text);
            assertThat(layout.lockBuckets()).contains(Layout.parentOf(path));
            assertThat(Name.decode(Layout.lastPart(path)).text()).isEqualTo(text);
        }
    }

    @Test
    void aHundredThousandOfTheLongestNamesFitTheDefaultReplyInEachBucket() {
        Layout layout = new Layout("", "shop", false);
        Map<String, Integer> bytes = new HashMap<>();
        String stem = "/".repeat(Name.MAX_BYTES - 6);
        for (int i = 0; i < 100_000; i++) {
            Name name = Name.of(stem + i);
            bytes.merge(Layout.parentOf(layout.lock(name)), 4 + name.encoded().length(), Integer::sum);
        }
        assertThat(Collections.max(bytes.values())).isLessThan(ZKClientConfig.CLIENT_MAX_PACKET_LENGTH_DEFAULT);
    }

    @Test
    void aClaimReadsBackFromItsNodeAndSortsAsCuratorSortsIt() {
        Random random = new Random(2);
        for (int i = 0; i < 5_000; i++) {
            Mode mode = new Mode(random.nextBoolean() ? random.nextInt(3) - 1 : random.nextInt(10_001));
            String id = "abcdefgh0123lock." + (i == 0 ? "lock" : Long.toString(random.nextLong() >>> 1, 36));
            Claim claim = new Claim(Name.of("a"), id, mode, "host=h&n=" + i);
            int sequence = random.nextInt(Integer.MAX_VALUE);
            String digits = String.format(Locale.ROOT, "%010d", sequence);
            ClaimNode node = ClaimNode.parse(ClaimNode.stem(claim) + digits);
            assertThat(node.sequence()).isEqualTo(sequence);
            assertThat(node.claim(claim.name(), ClaimNode.data(claim))).isEqualTo(claim);
            assertThat(StandardLockInternalsDriver.standardFixForSorting(node.name(), "lock-"))
                    .isEqualTo(digits);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"2147483647", "-2147483648", "-000000001"})
    void aNumberPastTheEndOfTheCounterGivesNoOrder(String digits) {
        ClaimNode node = ClaimNode.parse("_c_0f8fad5b-d9cb-469f-a165-70867728950e-lock-" + digits);
        assertThat(node.isForeign()).isTrue();
        assertThat(node.mode()).isEqualTo(Mode.EXCLUSIVE);
        assertThat(node.sequence()).isEqualTo(ClaimNode.EXHAUSTED);
    }

    @ParameterizedTest
    @ValueSource(strings = {"1", "config", "lock-", "clock-12", "lock-abcdefghij", "_c_x-__READ__0000000001"})
    void otherChildrenAreNoClaims(String child) {
        assertThat(ClaimNode.parse(child)).isNull();
    }
}
