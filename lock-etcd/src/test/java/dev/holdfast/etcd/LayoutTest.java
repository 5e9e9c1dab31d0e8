package dev.holdfast.etcd;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Name;
import io.etcd.jetcd.ByteSequence;
import io.etcd.jetcd.KeyValue;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LayoutTest {
    private static final String CLIENT = "0123456789abcdef";
    private static final List<String> PARTS =
            List.of("a", "A", "/", "%2F", "~", " ", "\0", "é", "😀", CLIENT + "-0", "7");

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aClaimReadsBackUnderItsOwnNameAndNoOther(boolean nativeNames) {
        Layout layout = new Layout("shop", nativeNames);
        Random random = new Random(7);
        for (int i = 0; i < 20_000; i++) {
            Name name = name(random);
            Name other = name(random);
            Claim claim = new Claim(name, CLIENT + "." + i, new Mode(random.nextInt(5) - 1), "host=" + i);
            ByteSequence key = layout.claimKey(name, CLIENT, random.nextInt(3));
            KeyValue stored = stored(key, Layout.claimValue(claim));

            assertThat(layout.entry(name, stored).claim()).isEqualTo(claim);
            assertThat(layout.nameOf(key)).isEqualTo(name);
            assertThat(key.startsWith(layout.names(name.text()))).isTrue();
            if (!other.equals(name) && key.startsWith(layout.queue(other))) {
                assertThat(layout.entry(other, stored)).isNull();
            }
        }
    }

    @Test
    void aStrangeLeafIsNoClaimAndAStrangeValueIsAnExclusiveOne() {
        Layout layout = new Layout("shop", false);
        Name name = Name.of("name");
        Random random = new Random(11);
        for (int i = 0; i < 20_000; i++) {
            String leaf = damaged(CLIENT + "-12", random);
            String value =
                    damaged(List.of("id -1 a b", "id 0 ", "id 999999999 a").get(i % 3), random);
            Entry entry =
                    layout.entry(name, stored(layout.queue(name).concat(Layout.bytes(leaf)), Layout.bytes(value)));

            String[] fields = value.split(" ", 3);
            if (!leaf.matches("[a-z0-9]{16}-[0-9]+")) {
                assertThat(entry).as(leaf).isNull();
            } else if (fields.length == 3 && fields[1].matches("-1|[0-9]{1,9}")) {
                assertThat(entry.claim())
                        .isEqualTo(new Claim(name, fields[0], new Mode(Integer.parseInt(fields[1])), fields[2]));
            } else {
                assertThat(entry.claim()).isEqualTo(new Claim(name, leaf + "@0", Mode.EXCLUSIVE, ""));
            }
        }
    }

    private static String damaged(String text, Random random) {
        StringBuilder out = new StringBuilder(text);
        for (int edits = random.nextInt(3); edits > 0; edits--) {
            int at = random.nextInt(out.length() + 1);
            out.replace(
                    at,
                    at + random.nextInt(3),
                    List.of("", " ", "-", "+", "9", "z", "A", "/", "٣").get(random.nextInt(9)));
        }
        return out.toString();
    }

    private static KeyValue stored(ByteSequence key, ByteSequence value) {
        return new KeyValue(
                io.etcd.jetcd.api.KeyValue.newBuilder()
                        .setKey(ByteString.copyFrom(key.getBytes()))
                        .setValue(ByteString.copyFrom(value.getBytes()))
                        .setLease(7)
                        .build(),
                ByteSequence.EMPTY);
    }

    private static Name name(Random random) {
        return Name.of(random.ints(1 + random.nextInt(3), 0, PARTS.size())
                .mapToObj(PARTS::get)
                .collect(Collectors.joining()));
    }
}
