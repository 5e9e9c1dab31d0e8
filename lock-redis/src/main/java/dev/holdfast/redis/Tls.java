package dev.holdfast.redis;

import dev.holdfast.LockConfigException;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.StoreConfig;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.util.Objects;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.TrustManagerFactory;
import org.redisson.client.RedisClientConfig;

/** Reads the TLS options. The server's certificate and host name are always verified. */
final class Tls {
    private Tls() {}

    /** Puts the certificates in {@code settings}, and says whether TLS is on. */
    static boolean configure(StoreConfig config, RedisClientConfig settings) {
        boolean on = config.scheme().equals("rediss") || config.booleanOption("tls", false);
        String authority = config.option("tls-ca");
        String keyStore = config.option("tls-keystore");
        if (!on && (authority != null || keyStore != null)) {
            throw new LockConfigException(
                    config + " has certificates, but TLS is off. Use rediss://, or set tls=true.");
        }
        if (authority != null) {
            settings.setSslTrustManagerFactory(trust(authority));
        }
        if (keyStore != null) {
            String password = Objects.requireNonNullElse(config.option("tls-keystore-password"), "");
            settings.setSslKeyManagerFactory(identity(keyStore, password.toCharArray()));
        }
        return on;
    }

    private static TrustManagerFactory trust(String file) {
        try (InputStream in = new FileInputStream(file)) {
            KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
            store.load(null, null);
            for (Certificate certificate : CertificateFactory.getInstance("X.509").generateCertificates(in)) {
                store.setCertificateEntry("ca" + store.size(), certificate);
            }
            if (store.size() == 0) {
                throw new CertificateException("it has no certificate");
            }
            TrustManagerFactory factory = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            factory.init(store);
            return factory;
        } catch (IOException | GeneralSecurityException e) {
            throw new LockConfigException(
                    "Cannot read tls-ca " + Name.quote(file) + " as PEM certificates: " + e.getMessage());
        }
    }

    private static KeyManagerFactory identity(String file, char[] password) {
        try {
            KeyManagerFactory factory = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
            factory.init(KeyStore.getInstance(new File(file), password), password);
            return factory;
        } catch (IOException | GeneralSecurityException | IllegalArgumentException e) {
            throw new LockConfigException("Cannot read tls-keystore " + Name.quote(file)
                    + " as PKCS12 with its tls-keystore-password: " + e.getMessage());
        }
    }
}
