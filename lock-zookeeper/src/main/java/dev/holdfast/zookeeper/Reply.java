package dev.holdfast.zookeeper;

import static java.util.Objects.requireNonNull;

import dev.holdfast.LockConfigException;
import dev.holdfast.LockException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.spi.Name;
import org.apache.zookeeper.KeeperException.Code;
import org.jspecify.annotations.Nullable;

/**
 * The server's answer to one request.
 *
 * @param code how it went
 * @param value the result, if there is one
 * @param path what was asked about
 * @param store the store's address, for messages
 * @param <T> the kind of result
 */
record Reply<T>(Code code, @Nullable T value, String path, String store) {
    boolean ok() {
        return code == Code.OK;
    }

    /** The result. It throws {@link #failure} if the request failed. */
    T get() {
        if (!ok()) {
            throw failure();
        }
        return requireNonNull(value);
    }

    /** As {@link #get}, but a missing node is null. */
    @Nullable
    T orAbsent() {
        return code == Code.NONODE ? null : get();
    }

    LockException failure() {
        String fix = switch (code) {
            case NOAUTH, INVALIDACL, AUTHFAILED, SESSIONCLOSEDREQUIRESASLAUTH ->
                "Check the username and password, and that the ACLs let this user create, delete, read and"
                        + " write there.";
            case QUOTAEXCEEDED -> "Raise the quota.";
            case UNIMPLEMENTED -> "Holdfast needs ZooKeeper 3.6 or later.";
            case NOCHILDRENFOREPHEMERALS, BADARGUMENTS -> "That path cannot hold locks; choose another.";
            default -> null;
        };
        String what = "a request on " + Name.quote(path) + " (" + code + ").";
        return fix == null
                ? new LockUnavailableException("ZooKeeper at " + store + " did not complete " + what)
                : new LockConfigException("ZooKeeper at " + store + " refused " + what + " " + fix);
    }
}
