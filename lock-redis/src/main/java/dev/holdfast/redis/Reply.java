package dev.holdfast.redis;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** An array that Redis sent. A reply that is no array is its one item. */
record Reply(List<?> items) {
    static Reply of(Object decoded) {
        return new Reply(decoded instanceof List<?> list ? list : List.of(decoded));
    }

    int size() {
        return items.size();
    }

    boolean isNumber(int index) {
        return items.get(index) instanceof Long;
    }

    long number(int index) {
        return (Long) items.get(index);
    }

    String text(int index) {
        return String.valueOf(items.get(index));
    }

    List<String> texts() {
        return IntStream.range(0, size()).mapToObj(this::text).toList();
    }

    Reply array(int index) {
        return of(items.get(index));
    }

    List<Reply> arrays() {
        return IntStream.range(0, size()).mapToObj(this::array).toList();
    }

    /** Reads the items as names and values in turn. */
    Map<String, String> fields() {
        Map<String, String> fields = new HashMap<>();
        for (int i = 0; i + 1 < size(); i += 2) {
            fields.put(text(i), text(i + 1));
        }
        return fields;
    }
}
