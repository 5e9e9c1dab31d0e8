package dev.holdfast.jdbc;

import dev.holdfast.spi.Name;

/** Names as the tables hold them: {@code <namespace>/<encoded name>}. */
record Keys(String namespace) {
    /** Sorts after every character of a key or an id. */
    static final String END = "\u007f";

    String of(Name name) {
        return prefix() + name.encoded();
    }

    Name name(String key) {
        return Name.decode(key.substring(namespace.length() + 1));
    }

    String prefix() {
        return namespace + "/";
    }
}
