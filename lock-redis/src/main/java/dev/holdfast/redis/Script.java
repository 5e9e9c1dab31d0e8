package dev.holdfast.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.Objects;

/** The Lua scripts, each joined from resources that follow {@code primary.lua}. */
enum Script {
    PROBE("probe"),
    LEAVE("leave"),
    REPLICAS("replicas"),
    STEPS("queue", "batch", "contended", "votes", "steps"),
    LIST("queue", "list"),
    RECORD("record"),
    COPY("copy");

    final String text;
    final String sha;

    Script(String... parts) {
        try {
            StringBuilder joined = new StringBuilder(read("primary"));
            for (String part : parts) {
                joined.append(read(part));
            }
            text = joined.toString();
            sha = HexFormat.of().formatHex(MessageDigest.getInstance("SHA-1").digest(text.getBytes(UTF_8)));
        } catch (IOException | NoSuchAlgorithmException e) {
            throw new IllegalStateException("Cannot load lock-redis's scripts", e);
        }
    }

    private static String read(String part) throws IOException {
        try (InputStream in = Objects.requireNonNull(Script.class.getResourceAsStream(part + ".lua"), part)) {
            return new String(in.readAllBytes(), UTF_8);
        }
    }
}
