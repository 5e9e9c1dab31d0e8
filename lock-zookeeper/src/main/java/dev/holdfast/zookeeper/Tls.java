package dev.holdfast.zookeeper;

import dev.holdfast.LockConfigException;
import dev.holdfast.spi.StoreConfig;
import java.io.File;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLHandshakeException;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import org.apache.zookeeper.client.ZKClientConfig;
import org.apache.zookeeper.common.ClientX509Util;
import org.apache.zookeeper.common.X509Exception;
import org.jspecify.annotations.Nullable;

/** The TLS options. The server's certificate and host name are always verified. */
final class Tls {
    static final String ENABLED = "tls";
    static final String AUTHORITY = "tls-ca";
    static final String KEY_STORE = "tls-keystore";
    static final String KEY_STORE_PASSWORD = "tls-keystore-password";

    private final SSLContext context;

    private Tls(SSLContext context) {
        this.context = context;
    }

    /** Turns TLS on in {@code client} if the options ask for it, and otherwise returns null. */
    static @Nullable Tls configure(StoreConfig config, ZKClientConfig client) {
        File authority = config.fileOption(AUTHORITY);
        File keyStore = config.fileOption(KEY_STORE);
        String password = config.option(KEY_STORE_PASSWORD);
        boolean implied = authority != null || keyStore != null || password != null;
        if (!config.booleanOption(ENABLED, implied)) {
            if (implied) {
                throw new LockConfigException(config + " has tls=false beside other tls options. Remove one of them.");
            }
            return null;
        }
        try (ClientX509Util names = new ClientX509Util()) {
            client.setProperty(ZKClientConfig.SECURE_CLIENT, "true");
            client.setProperty(
                    ZKClientConfig.ZOOKEEPER_CLIENT_CNXN_SOCKET, "org.apache.zookeeper.ClientCnxnSocketNetty");
            client.setProperty(names.getSslHostnameVerificationEnabledProperty(), "true");
            client.setProperty(names.getSslAllowReverseDnsLookupProperty(), "false");
            if (authority != null) {
                client.setProperty(names.getSslTruststoreLocationProperty(), authority.getPath());
                client.setProperty(names.getSslTruststoreTypeProperty(), "PEM");
            }
            if (keyStore != null) {
                client.setProperty(names.getSslKeystoreLocationProperty(), keyStore.getPath());
                client.setProperty(names.getSslKeystorePasswdProperty(), password == null ? "" : password);
            }
            return new Tls(names.createSSLContext(client));
        } catch (X509Exception | IllegalArgumentException e) {
            throw new LockConfigException("Cannot load the TLS files for " + config + ": " + reason(config, e) + ". "
                    + AUTHORITY + " is a PEM file; " + KEY_STORE + " is a .p12, .jks or .pem file, which "
                    + KEY_STORE_PASSWORD + " opens.");
        }
    }

    /** Puts TLS on a connection. The handshake comes with the first read or write. */
    Socket secure(Socket plain, InetSocketAddress server) throws IOException {
        SSLSocket socket = (SSLSocket)
                context.getSocketFactory().createSocket(plain, server.getHostString(), server.getPort(), true);
        SSLParameters parameters = socket.getSSLParameters();
        parameters.setEndpointIdentificationAlgorithm("HTTPS");
        socket.setSSLParameters(parameters);
        return socket;
    }

    static String explain(StoreConfig config, SSLHandshakeException failure) {
        return "The TLS handshake with ZooKeeper at " + config + " failed: " + reason(config, failure)
                + ". Check that the port is the secure one, that " + AUTHORITY + " signed the server's certificate for"
                + " this host name, and that the server trusts " + KEY_STORE + ".";
    }

    private static String reason(StoreConfig config, Throwable failure) {
        Throwable cause = failure.getCause();
        return cause != null && cause.getMessage() != null
                ? reason(config, cause)
                : config.redact(String.valueOf(failure.getMessage()));
    }
}
