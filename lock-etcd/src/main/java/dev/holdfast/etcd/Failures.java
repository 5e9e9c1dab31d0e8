package dev.holdfast.etcd;

import com.google.common.base.Throwables;
import dev.holdfast.LockConfigException;
import dev.holdfast.LockException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.spi.StoreConfig;
import io.grpc.Status;
import io.grpc.StatusException;
import io.grpc.StatusRuntimeException;
import io.netty.handler.ssl.NotSslRecordException;
import java.security.cert.CertificateException;
import java.util.Objects;
import java.util.concurrent.TimeoutException;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/** What a failed call means. etcd's status codes differ between versions, but its messages are part of its API. */
final class Failures {
    private Failures() {}

    /** The server refused the request for its user, and did none of it. */
    static boolean isDenied(Throwable failure) {
        return says(failure, "etcdserver: permission denied");
    }

    /** The database is over its quota. The request is over, though the one that crossed the quota has had its effect. */
    static boolean isFull(Throwable failure) {
        return says(failure, "database space exceeded");
    }

    /** The request had no effect, and would pass with a new token. */
    static boolean isStaleToken(Throwable failure) {
        return says(failure, "invalid auth token") || says(failure, "revision of auth store is old");
    }

    static boolean isLeaseGone(Throwable failure) {
        return says(failure, "requested lease not found");
    }

    private static boolean isTimeout(Throwable failure) {
        return Throwables.getRootCause(failure) instanceof TimeoutException
                || code(failure) == Status.Code.DEADLINE_EXCEEDED;
    }

    /** The connection or the member failed, so another might do better. */
    static boolean isOutage(Throwable failure) {
        return switch (code(failure)) {
            case UNAVAILABLE, DEADLINE_EXCEEDED, CANCELLED, INTERNAL -> true;
            case UNKNOWN -> !isLeaseGone(failure) && !isStaleToken(failure);
            default -> false;
        };
    }

    static boolean says(Throwable failure, String text) {
        return Throwables.getCausalChain(failure).stream()
                .anyMatch(cause -> String.valueOf(cause.getMessage()).contains(text));
    }

    /** The library's exception for a failure. It has no cause, since a client's own exceptions are not redacted. */
    static LockException explain(StoreConfig config, Throwable failure) {
        Throwable root = Throwables.getRootCause(failure);
        if (root instanceof LockException known) {
            return known;
        }
        String reason = isTimeout(failure)
                ? "no answer within " + config.timeout().toMillis() + " ms"
                : config.redact(Objects.requireNonNullElse(root.getMessage(), root.toString()));
        String fix = fixOfRefusal(config, failure);
        if (fix != null) {
            return new LockConfigException("Cannot use " + config + " (" + reason + "). " + fix);
        }
        return new LockUnavailableException(config + " is unavailable (" + reason + "). "
                + (isFull(failure)
                        ? "Compact and defragment etcd, then run 'etcdctl alarm disarm'."
                        : "Check the address, the tls options, and that a majority of etcd's members is up."));
    }

    private static @Nullable String fixOfRefusal(StoreConfig config, Throwable failure) {
        if (isDenied(failure)) {
            return "Give its user a role with readwrite on the prefix 'holdfast/" + config.namespace() + "/'"
                    + (config.nativeLayout() ? " and on the prefix of each lock's name." : ".");
        }
        if (says(failure, "etcdserver: authentication failed") || says(failure, "etcdserver: user name is empty")) {
            return "Set the username and password of an etcd user.";
        }
        if (says(failure, "etcdserver: authentication is not enabled")) {
            return "Run 'etcdctl auth enable', or remove the username and password.";
        }
        if (says(failure, "etcdserver: too many operations in txn request")) {
            return "Set the option max-txn-ops to the server's --max-txn-ops.";
        }
        for (Throwable cause : Throwables.getCausalChain(failure)) {
            if (cause instanceof CertificateException) {
                return "Set tls-ca to the authority that signed the server's certificate, and use a host name that"
                        + " the certificate lists.";
            }
            if (cause instanceof NotSslRecordException) {
                return "The server does not speak TLS on this port: turn it on there, or remove the tls options.";
            }
            if (cause instanceof SSLException && says(cause, "Received fatal alert")) {
                return "Set tls-cert and tls-key to a client certificate that the server trusts.";
            }
        }
        return null;
    }

    /** The innermost status: jetcd wraps whatever stops a login, an outage too, in UNAUTHENTICATED. */
    private static Status.Code code(Throwable failure) {
        Status.Code code = Status.Code.UNKNOWN;
        for (Throwable cause : Throwables.getCausalChain(failure)) {
            if (cause instanceof StatusRuntimeException || cause instanceof StatusException) {
                code = Status.fromThrowable(cause).getCode();
            }
        }
        return code;
    }
}
