package dev.holdfast.jdbc;

import dev.holdfast.testbed.Certificates;
import dev.holdfast.testbed.SqlTls;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;

class MariaDbTlsTckTest extends SqlTlsTck {
    private static String trust;

    @BeforeAll
    static void start(@TempDir Path directory) throws Exception {
        server = SqlTls.mariaDb(
                certificates,
                certificates.server(),
                "--transaction-isolation=SERIALIZABLE",
                "--autocommit=0",
                "--auto-increment-increment=3");
        trust = "&trustCertificateKeyStoreUrl=" + trustStoreAsJks(directory).toUri()
                + "&trustCertificateKeyStoreType=JKS&trustCertificateKeyStorePassword=" + Certificates.PASSWORD;
    }

    @Override
    protected String url() {
        return server.urlWithoutTrust() + trust;
    }

    /**
     * Connector/J opens the trust store at every dial. Deriving the keys of a PKCS12 file, for the address checks of dozens
     * of clients, would leave this JVM no CPU for their leases.
     */
    private static Path trustStoreAsJks(Path directory) throws Exception {
        char[] password = Certificates.PASSWORD.toCharArray();
        KeyStore original = KeyStore.getInstance(certificates.trustStore().toFile(), password);
        KeyStore copy = KeyStore.getInstance("JKS");
        copy.load(null, null);
        copy.setCertificateEntry("ca", original.getCertificate("ca"));
        Path file = directory.resolve("trust.jks");
        try (OutputStream out = Files.newOutputStream(file)) {
            copy.store(out, password);
        }
        return file;
    }
}
