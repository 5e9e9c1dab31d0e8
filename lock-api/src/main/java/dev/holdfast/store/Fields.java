package dev.holdfast.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.config.Scope;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.UUID;

/** The stored form of claim details and of the control record: {@code key=value&key=value}, percent-encoded. */
public final class Fields {
    private final Map<String, String> values = new LinkedHashMap<>();

    static Fields parse(String text) {
        Fields fields = new Fields();
        for (String pair : text.split("&", -1)) {
            String[] parts = pair.split("=", 2);
            if (parts.length == 2) {
                fields.values.put(parts[0], URLDecoder.decode(parts[1], UTF_8));
            }
        }
        return fields;
    }

    static String escape(String value) {
        return URLEncoder.encode(value, UTF_8);
    }

    /** A short stand-in for a text. */
    static String digest(String text) {
        return UUID.nameUUIDFromBytes(text.getBytes(UTF_8)).toString().substring(0, 13);
    }

    Fields put(String key, Object value) {
        if (!value.toString().isEmpty()) {
            values.put(key, value.toString());
        }
        return this;
    }

    public Fields putList(String key, List<String> list) {
        return put(key, String.join(",", list));
    }

    Fields putScope(String prefix, Scope scope) {
        return putList(prefix + "names", scope.names()).putList(prefix + "except", scope.except());
    }

    boolean has(String key) {
        return values.containsKey(key);
    }

    String text(String key) {
        return values.getOrDefault(key, "");
    }

    long number(String key) {
        return Long.parseLong(values.getOrDefault(key, "0"));
    }

    List<String> list(String key) {
        return has(key) ? List.of(text(key).split(",", -1)) : List.of();
    }

    Scope scope(String prefix) {
        return new Scope(list(prefix + "names"), list(prefix + "except"));
    }

    @Override
    public String toString() {
        StringJoiner text = new StringJoiner("&");
        values.forEach((key, value) -> text.add(key + "=" + escape(value)));
        return text.toString();
    }
}
