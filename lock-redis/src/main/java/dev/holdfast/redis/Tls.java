package dev.holdfast.redis;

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
                    read("tls-ca", authority, file -> buildTrustManagerFactory(file, null, null)));
        }
        if (certificate != null && key != null) {
            var chain = read("tls-cert", certificate, SslContext::toX509Certificates);
            settings.setSslKeyManagerFactory(read(
                    "tls-key",
                    key,
                    file -> buildKeyManagerFactory(chain, null, toPrivateKey(file, null), null, null, null)));
        }
        return on;
    }

    private interface Reader<T> {
        T read(File file) throws IOException, GeneralSecurityException;
    }

    private static <T> T read(String option, String path, Reader<T> reader) {
        try {
            return reader.read(new File(path));
        } catch (IOException | GeneralSecurityException | IllegalArgumentException e) {
            throw new LockConfigException("Cannot read " + option + " " + Name.quote(path) + ": " + e.getMessage()
                    + ". It must be a PEM file, and a key must be unencrypted PKCS8.");
        }
    }
}
