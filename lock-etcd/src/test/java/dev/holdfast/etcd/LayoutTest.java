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
            KeyValue stored = new KeyValue(
                    io.etcd.jetcd.api.KeyValue.newBuilder()
                            .setKey(ByteString.copyFrom(key.getBytes()))
                            .setValue(
                                    ByteString.copyFrom(Layout.claimValue(claim).getBytes()))
                            .setLease(7)
                            .build(),
                    ByteSequence.EMPTY);

            assertThat(layout.entry(name, stored).claim()).isEqualTo(claim);
            assertThat(layout.nameOf(key)).isEqualTo(name);
            assertThat(key.startsWith(layout.names(name.text()))).isTrue();
            if (!other.equals(name) && key.startsWith(layout.queue(other))) {
                assertThat(layout.entry(other, stored)).isNull();
            }
        }
    }

    private static Name name(Random random) {
        return Name.of(random.ints(1 + random.nextInt(3), 0, PARTS.size())
                .mapToObj(PARTS::get)
                .collect(Collectors.joining()));
    }
}
