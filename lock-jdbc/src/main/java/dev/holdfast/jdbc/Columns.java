package dev.holdfast.jdbc;

import dev.holdfast.spi.Claim;
import dev.holdfast.spi.Mode;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Claims as one list for each column, for a statement that takes them all. */
final class Columns {
    private final List<String> ids = new ArrayList<>();
    private final List<String> keys = new ArrayList<>();
    private final List<String> modes = new ArrayList<>();
    private final List<String> details = new ArrayList<>();

    void add(Claim claim, String key) {
        add(claim.id(), key, claim.mode(), claim.details());
    }

    /** Adds a claim as an exclusive one without details. */
    void add(String id, String key) {
        add(id, key, Mode.EXCLUSIVE, "");
    }

    private void add(String id, String key, Mode mode, String text) {
        ids.add(id);
        keys.add(key);
        modes.add(Integer.toString(mode.code()));
        details.add(text);
    }

    int size() {
        return ids.size();
    }

    List<String> keys() {
        return keys;
    }

    Map<String, ?> values() {
        return values("");
    }

    Map<String, ?> values(String session) {
        return Map.of("ids", ids, "names", keys, "modes", modes, "details", details, "session", session);
    }
}
