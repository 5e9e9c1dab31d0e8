package dev.holdfast.spi;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLDecoder;
import java.util.HexFormat;

/**
 * A lock's name or a record's key, with a spelling that is safe in any store. The engine's own names are
 * <em>reserved</em>: they equal no user's name, and use the namespaced layout even when users' names use the native one.
 */
public final class Name {
    /** The most UTF-8 bytes in a name. */
    public static final int MAX_BYTES = 512;

    private static final int MAX_QUOTED_CHARS = 16_384;
    private static final String RESERVED = "~";
    private static final HexFormat HEX = HexFormat.of().withUpperCase();

    private final String text;
    private final String encoded;

    private Name(String text, String encoded) {
        this.text = text;
        this.encoded = encoded;
    }

    /**
     * A user's name.
     *
     * @throws IllegalArgumentException if it is empty, too long, or has half of a surrogate pair
     */
    public static Name of(String text) {
        if (text.isEmpty()) {
            throw new IllegalArgumentException("A lock name cannot be empty");
        }
        return new Name(text, encode(text));
    }

    /** One of the engine's own names. */
    public static Name reserved(String text) {
        return new Name(text, RESERVED + encode(text));
    }

    /**
     * The name whose {@link #encoded} form this is.
     *
     * @throws IllegalArgumentException if it has a {@code %} without two hex digits
     */
    public static Name decode(String encoded) {
        try {
            String text = URLDecoder.decode(encoded.startsWith(RESERVED) ? encoded.substring(1) : encoded, UTF_8);
            return new Name(text, encoded);
        } catch (IllegalArgumentException e) {
            // Its message has the raw text in it.
            throw new IllegalArgumentException(quote(encoded) + " is not a name that Holdfast stored");
        }
    }

    /** Encodes a name or a prefix of names. A prefix's encoding is a prefix of the encodings of just those names. */
    public static String encode(String text) {
        if (text.length() > MAX_BYTES) {
            throw tooLong(text.length() + " characters"); // before any copy, which a huge text has no room for
        }
        int plain = 0;
        while (plain < text.length() && isPlain(text.charAt(plain), plain)) {
            plain++;
        }
        if (plain == text.length()) {
            return text;
        }
        if (!UTF_8.newEncoder().canEncode(text)) {
            throw new IllegalArgumentException("A lock name must be well-formed text, but this one has half of a"
                    + " surrogate pair. Was it cut in the middle of a character?");
        }
        byte[] bytes = text.getBytes(UTF_8);
        if (bytes.length > MAX_BYTES) {
            throw tooLong(bytes.length + " bytes");
        }
        StringBuilder out = new StringBuilder(bytes.length + 16);
        for (int i = 0; i < bytes.length; i++) {
            if (isPlain(bytes[i], i)) {
                out.append((char) bytes[i]);
            } else {
                HEX.toHexDigits(out.append('%'), bytes[i]);
            }
        }
        return out.toString();
    }

    private static IllegalArgumentException tooLong(String size) {
        return new IllegalArgumentException("A lock name or a prefix can have at most " + MAX_BYTES
                + " UTF-8 bytes, but this one has " + size + ". Use a hash of its long part.");
    }

    private static boolean isPlain(int c, int index) {
        return (c >= 'a' && c <= 'z')
                || (c >= '0' && c <= ':')
                || (c >= 'A' && c <= 'Z')
                || c == '-'
                || c == '_'
                || (c == '.' && index > 0);
    }

    /** The name as the user wrote it. */
    public String text() {
        return text;
    }

    /**
     * The name in at most 1,536 letters, digits and {@code - _ : . % ~}, never starting with a dot. Other bytes become
     * {@code %XX}. Different names differ here, though perhaps only in case.
     */
    public String encoded() {
        return encoded;
    }

    /** Whether this is one of the engine's own names. */
    public boolean isReserved() {
        return encoded.startsWith(RESERVED);
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof Name name && encoded.equals(name.encoded);
    }

    @Override
    public int hashCode() {
        return encoded.hashCode();
    }

    /** The name for a message, as {@link #quote} writes it. */
    @Override
    public String toString() {
        return quote(isReserved() ? encoded : text);
    }

    /**
     * Puts a user's text in quotes, with whatever could disturb a log or a terminal escaped. A text of more than 16,384
     * characters is cut there.
     */
    public static String quote(String text) {
        if (text.length() > MAX_QUOTED_CHARS) {
            return quote(text.substring(0, MAX_QUOTED_CHARS)) + " (cut from " + text.length() + " characters)";
        }
        StringBuilder out = new StringBuilder("'");
        for (int c : text.codePoints().toArray()) {
            switch (Character.getType(c)) {
                case Character.CONTROL,
                        Character.FORMAT,
                        Character.SURROGATE,
                        Character.LINE_SEPARATOR,
                        Character.PARAGRAPH_SEPARATOR -> out.append(String.format("\\u%04x", c));
                default -> out.appendCodePoint(c);
            }
        }
        return out.append('\'').toString();
    }
}
