package dev.holdfast.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import org.redisson.connection.CRC16;

/** Redis Cluster's hash slots, and a tag that puts a key in each. */
final class Slots {
    static final int COUNT = 16_384;

    private static final int[] TAGS = tags();

    private Slots() {}

    static int of(String key) {
        int open = key.indexOf('{');
        int close = open < 0 ? -1 : key.indexOf('}', open);
        return CRC16.crc16((close > open + 1 ? key.substring(open + 1, close) : key).getBytes(UTF_8)) % COUNT;
    }

    /** The smallest positive number whose digits hash to the slot. */
    static int tag(int slot) {
        return TAGS[slot];
    }

    private static int[] tags() {
        int[] tags = new int[COUNT];
        for (int tag = 1, missing = COUNT; missing > 0; tag++) {
            int slot = of(Integer.toString(tag));
            if (tags[slot] == 0) {
                tags[slot] = tag;
                missing--;
            }
        }
        return tags;
    }
}
