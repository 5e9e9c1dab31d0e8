package dev.holdfast.redis;

import static java.util.Objects.requireNonNull;

import dev.holdfast.LockConfigException;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.StoreConfig;
import io.netty.handler.ssl.SslContext;
import java.io.File;
import java.io.IOException;
import java.security.GeneralSecurityException;
import org.redisson.client.RedisClientConfig;

/**
 * Reads the TLS options. The server's certificate and host name are always verified. It extends Netty's class only to
 * reach its PEM readers.
 */
abstract class Tls extends SslContext {
    private Tls() {}

    /** Puts the certificates in {@code settings}, and says whether TLS is on. */
    static boolean configure(StoreConfig config, RedisClientConfig settings) {
        boolean on = config.scheme().equals("rediss") || config.booleanOption("tls", false);
        String authority = config.option("tls-ca");
        String certificate = config.option("tls-cert");
        String key = config.option("tls-key");
        if (!on && (authority != null || certificate != null)) {
            throw new LockConfigException(
                    config + " has certificates, but TLS is off. Use rediss://, or set tls=true.");
        }
        if ((certificate == null) != (key == null)) {
            throw new LockConfigException(config + " needs both tls-cert and tls-key, or neither.");
        }
        if (authority != null) {
            settings.setSslTrustManagerFactory(
                    read(config, "tls-ca", file -> buildTrustManagerFactory(file, null, null)));
        }
        if (certificate != null && key != null) {
            var chain = read(config, "tls-cert", SslContext::toX509Certificates);
            settings.setSslKeyManagerFactory(read(
                    config,
                    "tls-key",
                    file -> buildKeyManagerFactory(chain, null, toPrivateKey(file, null), null, null, null)));
        }
        return on;
    }

    private interface Reader<T> {
        T read(File file) throws IOException, GeneralSecurityException;
    }

    private static <T> T read(StoreConfig config, String option, Reader<T> reader) {
        File file = requireNonNull(config.fileOption(option));
        try {
            return reader.read(file);
        } catch (IOException | GeneralSecurityException | IllegalArgumentException e) {
            throw new LockConfigException("Cannot read " + option + " " + Name.quote(file.getPath()) + ": "
                    + e.getMessage() + ". It must be a PEM file, and a key must be unencrypted PKCS8.");
        }
    }
}
