package dev.holdfast.etcd;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.common.util.concurrent.MoreExecutors;
import dev.holdfast.LockConfigException;
import dev.holdfast.spi.StoreConfig;
import io.etcd.jetcd.Client;
import io.etcd.jetcd.ClientBuilder;
import io.grpc.CallCredentials;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.ClientInterceptor;
import io.grpc.MethodDescriptor;
import io.grpc.netty.GrpcSslContexts;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import java.io.File;
import java.time.Duration;
import java.util.List;
import java.util.function.UnaryOperator;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/** Makes a jetcd client for one member of a URL: with deadlines, no retries of its own, and no thread hops. */
final class Dialer {
    /** gRPC never replaces an I/O thread that a full heap has ended. With Vert.x, each client has threads of its own. */
    private static volatile boolean sharedThreadsEnded;

    private final List<String> endpoints;
    private final Duration timeout;
    private final Runnable onReconnect;
    private final ClientBuilder anonymous;
    private final ClientBuilder template;
    private volatile @Nullable CallCredentials latestLogin;

    Dialer(StoreConfig config, Runnable onReconnect) {
        this.onReconnect = onReconnect;
        if (!config.path().isEmpty()) {
            throw new LockConfigException("An etcd URL has no path, but that of " + config
                    + " has one. To keep applications apart, write ?namespace=NAME.");
        }
        endpoints = config.endpoints(2379);
        timeout = config.timeout();
        anonymous = Client.builder()
                .executorService(MoreExecutors.newDirectExecutorService())
                .loadBalancerPolicy("pick_first")
                .waitForReady(false)
                .retryMaxAttempts(0)
                .maxInboundMessageSize(Integer.MAX_VALUE)
                .sslContext(tls(config));
        template = anonymous.copy();
        String user = config.username() == null ? "" : config.username();
        String password = config.password() == null ? "" : config.password();
        if (user.isEmpty() != password.isEmpty()) {
            throw new LockConfigException("etcd takes a username together with a password, but " + config
                    + " has only one of them. Set both, or neither.");
        }
        if (!user.isEmpty()) {
            template.user(Layout.bytes(user)).password(Layout.bytes(password));
        }
    }

    List<String> endpoints() {
        return endpoints;
    }

    /** A client that connects at its first call. */
    Client dial(String endpoint) {
        return build(template, endpoint, options -> {
            latestLogin = options.getCredentials() == null ? latestLogin : options.getCredentials();
            return options;
        });
    }

    /** A client that uses the token of whichever other one made the latest call. */
    Client dialWithoutLogin(String endpoint) {
        CallCredentials login = latestLogin;
        return build(anonymous, endpoint, options -> options.withCallCredentials(login));
    }

    /** Takes note of why a client failed. */
    static void failed(Throwable failure) {
        if (Failures.says(failure, "event executor terminated")) {
            sharedThreadsEnded = true;
        }
    }

    boolean hasUser() {
        return template.user() != null;
    }

    private Client build(ClientBuilder from, String endpoint, UnaryOperator<CallOptions> login) {
        return (sharedThreadsEnded ? from.copy().useVertx() : from.copy())
                .interceptors(
                        List.of(new Options(timeout, login), new OutdatedTokens(), new Reconnections(onReconnect)))
                .target(target(endpoint))
                .build();
    }

    /** An endpoint as gRPC's target, for jetcd's resolver. */
    static String target(String endpoint) {
        return "ip:///" + endpoint.replace("[", "%5B").replace("]", "%5D");
    }

    private static @Nullable SslContext tls(StoreConfig config) {
        File authority = config.fileOption("tls-ca");
        File certificate = config.fileOption("tls-cert");
        File key = config.fileOption("tls-key");
        boolean hasFiles = authority != null || certificate != null || key != null;
        if (!config.booleanOption("tls", hasFiles)) {
            if (hasFiles) {
                throw new LockConfigException(config + " has tls=false beside TLS files. Remove one or the other.");
            }
            return null;
        }
        if ((certificate == null) != (key == null)) {
            throw new LockConfigException(config + " has only one of tls-cert and tls-key. Set both, or neither.");
        }
        try {
            SslContextBuilder builder = GrpcSslContexts.forClient();
            if (authority != null) {
                builder.trustManager(authority);
            }
            return (key == null ? builder : builder.keyManager(certificate, key)).build();
        } catch (SSLException | IllegalArgumentException e) {
            throw new LockConfigException("Cannot set up TLS for " + config + " (" + e.getMessage()
                    + "). The files must be PEM, and the key PKCS#8, as 'openssl pkcs8 -topk8 -nocrypt' writes it.");
        }
    }

    /** Ends each call but a watch at the timeout, and has its answer handled on the thread that read it. */
    private record Options(Duration timeout, UnaryOperator<CallOptions> login) implements ClientInterceptor {
        @Override
        public <Q, A> ClientCall<Q, A> interceptCall(MethodDescriptor<Q, A> method, CallOptions options, Channel next) {
            CallOptions direct = login.apply(options).withExecutor(MoreExecutors.directExecutor());
            boolean endless = method.getFullMethodName().endsWith("/Watch");
            return next.newCall(method, endless ? direct : direct.withDeadlineAfter(timeout.toNanos(), NANOSECONDS));
        }
    }
}
