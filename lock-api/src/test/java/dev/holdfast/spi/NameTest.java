package dev.holdfast.spi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class NameTest {
    private static final String[] PIECES = {
        "a", "A", "é", "e\u0301", " ", "%", "%25", "+", "/", ".", "~", "{", "}", "*", "\0", "\n", "😀", "2", "F", ":"
    };

    private static String text(Random random) {
        return random.ints(1 + random.nextInt(4), 0, PIECES.length)
                .mapToObj(i -> PIECES[i])
                .collect(Collectors.joining());
    }

    @Test
    void differentNamesNeverShareAnEncoding() {
        Random random = new Random(1);
        for (int i = 0; i < 50_000; i++) {
            String text = text(random);
            for (Name name : List.of(Name.of(text), Name.reserved(text))) {
                assertThat(name.encoded()).matches("[\\w:%~-][\\w:.%-]*");
                assertThat(Name.decode(name.encoded()).text()).isEqualTo(text);
            }
            assertThat(Name.of(text).isReserved()).isFalse();
            assertThat(Name.reserved(text).isReserved()).isTrue();
        }
    }

    @Test
    void anEncodedPrefixSelectsJustTheNamesWithThatPrefix() {
        Random random = new Random(2);
        for (int i = 0; i < 50_000; i++) {
            String prefix = text(random);
            String name = random.nextBoolean() ? prefix + text(random) : text(random);
            assertThat(Name.encode(name).startsWith(Name.encode(prefix))).isEqualTo(name.startsWith(prefix));
        }
    }

    @Test
    void theLimitIsInBytes() {
        assertThat(Name.of("é".repeat(256)).encoded()).hasSize(1536);
        assertThat(Name.of("a".repeat(512)).encoded()).hasSize(512);
        assertThatThrownBy(() -> Name.of("é".repeat(256) + "a")).hasMessageContaining("513");
        assertThatThrownBy(() -> Name.of("a".repeat(513))).hasMessageContaining("513");
        assertThatThrownBy(() -> Name.of("")).hasMessageContaining("empty");
        assertThatThrownBy(() -> Name.of("a\ud83d")).hasMessageContaining("surrogate");
    }

    @Test
    void aMessageShowsNoControlCharacter() {
        assertThat(Name.of("a\n\u001b[2J\u202e😀")).hasToString("'a\\u000a\\u001b[2J\\u202e😀'");
    }
}
