package dev.holdfast.testbed;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;

/** Sends one command to a Redis server or a Sentinel, as {@code redis-cli} would. */
public final class RedisConsole {
    private RedisConsole() {}

    /** Returns the reply's values, with nested arrays flattened and nil as an empty string. An error reply throws. */
    public static List<String> list(Node node, Object... words) {
        StringBuilder request = new StringBuilder("*" + words.length + "\r\n");
        for (Object word : words) {
            request.append("$%d\r\n%s\r\n".formatted(word.toString().getBytes(UTF_8).length, word));
        }
        return Unchecked.get(() -> {
            try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), node.port())) {
                socket.setSoTimeout(5000);
                socket.getOutputStream().write(request.toString().getBytes(UTF_8));
                return read(new BufferedInputStream(socket.getInputStream()), new ArrayList<>());
            }
        });
    }

    /** Returns the reply's values, one on each line. */
    public static String ask(Node node, Object... words) {
        return String.join("\n", list(node, words));
    }

    /** As {@link #ask}, but an error or a server that is down gives an empty string. */
    public static String tryAsk(Node node, Object... words) {
        try {
            return ask(node, words);
        } catch (IllegalStateException failed) {
            return "";
        }
    }

    private static List<String> read(InputStream in, List<String> values) throws IOException {
        String line = line(in);
        String rest = line.substring(1);
        switch (line.charAt(0)) {
            case '-' -> throw new IllegalStateException("Redis said: " + rest);
            case '*' -> {
                for (int left = Integer.parseInt(rest); left > 0; left--) {
                    read(in, values);
                }
            }
            case '$' -> {
                int length = Integer.parseInt(rest);
                values.add(length < 0 ? "" : new String(in.readNBytes(length + 2), 0, length, UTF_8));
            }
            default -> values.add(rest);
        }
        return values;
    }

    private static String line(InputStream in) throws IOException {
        StringBuilder line = new StringBuilder();
        for (int next = in.read(); next != '\n'; next = in.read()) {
            if (next < 0) {
                throw new EOFException("Redis closed the connection");
            }
            line.append((char) next);
        }
        return line.toString().stripTrailing();
    }
}
