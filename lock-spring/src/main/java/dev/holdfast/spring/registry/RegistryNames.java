package dev.holdfast.spring.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.spi.Name;
import dev.holdfast.spring.name.NameText;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;

/**
 * Turns a registry's keys into lock names. Spring takes any string as a key, but a name is well-formed text of 1 to 512
 * bytes. So a key that makes no name keeps its start, which selects the use case, and ends in a digest of the whole.
 * Nodes must agree on these names, so they can never change.
 */
public final class RegistryNames {
    /** What is left of a name beside a {@code #} and a SHA-256 digest in hex. */
    private static final int MAX_START_BYTES = Name.MAX_BYTES - 65;

    private final String prefix;

    public RegistryNames(String prefix) {
        if (!start(prefix, MAX_START_BYTES).equals(prefix)) {
            throw new IllegalArgumentException(
                    "A registry's prefix must be well-formed text of at most " + MAX_START_BYTES + " UTF-8 bytes");
        }
        this.prefix = prefix;
    }

    public String of(Object key) {
        String name = prefix + (key instanceof String text ? text : NameText.of(key));
        boolean fits = !name.isEmpty() && start(name, Name.MAX_BYTES).equals(name);
        return fits ? name : start(name, MAX_START_BYTES) + "#" + digest(name);
    }

    /** The longest start of a text that is well-formed and fits in so many UTF-8 bytes. */
    private static String start(String text, int bytes) {
        CharBuffer characters = CharBuffer.wrap(text);
        UTF_8.newEncoder().encode(characters, ByteBuffer.allocate(bytes), true);
        return text.substring(0, characters.position());
    }

    /** It reads UTF-16 code units, since an encoder would turn each half of a surrogate pair into the same byte. */
    private static String digest(String text) {
        try {
            MessageDigest sha = MessageDigest.getInstance("SHA-256");
            text.chars().forEach(unit -> {
                sha.update((byte) (unit >> 8));
                sha.update((byte) unit);
            });
            return HexFormat.of().formatHex(sha.digest());
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("Every JVM must have SHA-256", e);
        }
    }
}
