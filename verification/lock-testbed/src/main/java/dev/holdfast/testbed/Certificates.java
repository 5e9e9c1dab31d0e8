package dev.holdfast.testbed;

import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;

/** A throwaway certificate authority, run by {@code openssl}. Two of them do not trust each other. */
public final class Certificates implements AutoCloseable {
    /** The password of every PKCS12 file. */
    public static final String PASSWORD = "testbed-store-secret";

    /**
     * A signed certificate and its RSA key. Only this user can read the files: {@link LocalProcess#copy} gives them to a
     * server that runs as another.
     *
     * @param certificate PEM
     * @param key unencrypted PKCS8 PEM
     * @param keyStore both as PKCS12, under the alias {@code user}
     */
    public record Identity(Path certificate, Path key, Path keyStore) {}

    private final Path openssl = Program.find("openssl", "openssl");
    private final LocalProcess workshop = new LocalProcess("certificates");
    private final Map<String, Identity> issued = new HashMap<>();

    private Certificates() {
        String extensions = "basicConstraints=critical,CA:TRUE\nkeyUsage=critical,keyCertSign";
        sign("ca", "Holdfast test authority " + workshop.port(), extensions, "-signkey", "ca.key");
        Unchecked.run(() -> {
            try (InputStream in = Files.newInputStream(authority());
                    OutputStream out = Files.newOutputStream(trustStore())) {
                KeyStore store = KeyStore.getInstance("PKCS12");
                store.load(null, null);
                store.setCertificateEntry(
                        "ca", CertificateFactory.getInstance("X.509").generateCertificate(in));
                store.store(out, PASSWORD.toCharArray());
            }
        });
    }

    /** Creates an authority in a temporary directory. */
    public static Certificates create() {
        return new Certificates();
    }

    /** Returns the authority's certificate, as PEM. */
    public Path authority() {
        return file("ca.pem");
    }

    /** Returns the authority's certificate, as PKCS12. */
    public Path trustStore() {
        return file("trust.p12");
    }

    /** Returns an identity for {@code localhost} and {@code 127.0.0.1}, which a server may also show as a client. */
    public Identity server() {
        return issue("localhost", "subjectAltName=DNS:localhost,IP:127.0.0.1\nextendedKeyUsage=serverAuth,clientAuth");
    }

    /** Returns a server's identity with only this alternative name, such as {@code IP:127.0.0.1}. */
    public Identity server(String alternativeName) {
        return issue("server", "subjectAltName=" + alternativeName + "\nextendedKeyUsage=serverAuth,clientAuth");
    }

    /** Returns a server's identity for another host, which a client that checks host names must refuse. */
    public Identity wrongHost() {
        return issue("other.invalid", "subjectAltName=DNS:other.invalid\nextendedKeyUsage=serverAuth,clientAuth");
    }

    /** Returns a client's identity with this common name. */
    public Identity client(String commonName) {
        return issue(commonName, "extendedKeyUsage=clientAuth");
    }

    /** Deletes the files. */
    @Override
    public void close() {
        workshop.close();
    }

    private synchronized Identity issue(String commonName, String extensions) {
        String stem = "identity-" + issued.size();
        return issued.computeIfAbsent(commonName + "\n" + extensions, absent -> {
            sign(stem, commonName, extensions, "-CA", "ca.pem", "-CAkey", "ca.key", "-CAcreateserial");
            Identity identity = new Identity(file(stem + ".pem"), file(stem + ".key"), file(stem + ".p12"));
            openssl(
                    "pkcs12 -export -name user -in %1$s.pem -inkey %1$s.key -out %1$s.p12".formatted(stem),
                    "-passout",
                    "pass:" + PASSWORD);
            return identity;
        });
    }

    private void sign(String stem, String commonName, String extensions, String... signer) {
        workshop.write(stem + ".ext", extensions + "\n");
        openssl(
                "req -new -newkey rsa:2048 -nodes -keyout %1$s.key -out %1$s.csr".formatted(stem),
                "-subj",
                "/CN=" + commonName);
        openssl("x509 -req -days 30 -sha256 -in %1$s.csr -extfile %1$s.ext -out %1$s.pem".formatted(stem), signer);
    }

    private void openssl(String words, String... more) {
        workshop.prepare(Stream.of(new String[] {openssl.toString()}, words.split(" "), more)
                .flatMap(Stream::of)
                .toArray());
    }

    private Path file(String name) {
        return workshop.directory().resolve(name);
    }
}
