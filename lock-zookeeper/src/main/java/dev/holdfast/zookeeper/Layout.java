package dev.holdfast.zookeeper;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.spi.Name;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import org.apache.zookeeper.common.PathUtils;
import org.jspecify.annotations.Nullable;

/**
 * Where things are stored. Names are spread over buckets so that no listing outgrows a reply.
 *
 * <pre>
 * base/holdfast/namespace/locks/00..ff/name/claim    a container for each name in use; see {@link ClaimNode}
 * base/holdfast/namespace/records/00..3f/key
 * base/name/claim                                    a user's name in the native layout
 * </pre>
 */
final class Layout {
    static final int LOCK_BUCKETS = 256;
    static final int RECORD_BUCKETS = 64;

    private static final String TOP = "holdfast";

    private final String base;
    private final String root;
    private final boolean nativeNames;
    private final List<String> lockBuckets;
    private final List<String> recordBuckets;

    /** With a {@code base} that is empty or an absolute path. */
    Layout(String base, String namespace, boolean nativeNames) {
        this.base = base;
        this.root = base + "/" + TOP + "/" + namespace;
        this.nativeNames = nativeNames;
        this.lockBuckets = buckets(root + "/locks/", LOCK_BUCKETS);
        this.recordBuckets = buckets(root + "/records/", RECORD_BUCKETS);
    }

    private static List<String> buckets(String prefix, int count) {
        return IntStream.range(0, count)
                .mapToObj(i -> prefix + HexFormat.of().toHexDigits((byte) i))
                .toList();
    }

    String base() {
        return base;
    }

    String root() {
        return root;
    }

    List<String> lockBuckets() {
        return lockBuckets;
    }

    List<String> recordBuckets() {
        return recordBuckets;
    }

    /** The permanent nodes below the root, parents first. */
    List<String> skeleton() {
        return Stream.of(List.of(root + "/locks", root + "/records"), lockBuckets, recordBuckets)
                .flatMap(List::stream)
                .toList();
    }

    boolean isNative() {
        return nativeNames;
    }

    boolean isNative(Name name) {
        return nativeNames && !name.isReserved();
    }

    /** The parent of a name's claims. */
    String lock(Name name) {
        return isNative(name) ? base + name.text() : inBucket(lockBuckets, name);
    }

    String record(Name key) {
        return inBucket(recordBuckets, key);
    }

    private static String inBucket(List<String> buckets, Name name) {
        CRC32 crc = new CRC32();
        crc.update(name.encoded().getBytes(UTF_8));
        return buckets.get((int) (crc.getValue() % buckets.size())) + "/" + name.encoded();
    }

    static String parentOf(String path) {
        return path.substring(0, path.lastIndexOf('/'));
    }

    static String lastPart(String path) {
        return path.substring(path.lastIndexOf('/') + 1);
    }

    /** Why the native layout cannot hold a name, or null if it can. */
    static @Nullable String nativeFault(String name) {
        if (!isPath(name) || name.equals("/")) {
            return "it must be a ZooKeeper path such as /locks/order-42: a leading slash, no part that is empty, '.' or"
                    + " '..', and no control, private-use or emoji characters";
        }
        if ((name + "/").startsWith("/zookeeper/") || (name + "/").startsWith("/" + TOP + "/")) {
            return "the paths under /zookeeper and /" + TOP + " are reserved";
        }
        if (Stream.of(name.split("/")).anyMatch(part -> ClaimNode.parse(part) != null)) {
            return "a part that ends in 'lock-' and ten digits would be taken for a claim on the path above it";
        }
        return null;
    }

    static boolean isPath(String text) {
        try {
            PathUtils.validatePath(text);
            return true;
        } catch (IllegalArgumentException invalid) {
            return false;
        }
    }
}
