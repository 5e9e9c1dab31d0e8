package dev.holdfast.testbed;

import dev.holdfast.testbed.Certificates.Identity;
import java.util.List;

/** A SQL server that takes TLS connections only. */
public final class SqlTls implements Deployment {
    private final SingleServer server;
    private final String requirement;
    private final String trust;

    private SqlTls(SingleServer server, String requirement, String trust) {
        this.server = server;
        this.requirement = requirement;
        this.trust = trust;
    }

    /** Starts PostgreSQL with this identity, and extra arguments. */
    public static SqlTls postgres(Certificates certificates, Identity identity, String... arguments) {
        LocalProcess process = PostgresServer.process(arguments);
        process.command("-c", "ssl=on", "-c", "ssl_key_file=" + process.copy(identity.key()))
                .command("-c", "ssl_cert_file=" + process.copy(identity.certificate()))
                .command("-c", "hba_file=" + process.write("hba.conf", "hostssl all all 127.0.0.1/32 scram-sha-256\n"));
        return new SqlTls(
                PostgresServer.start(process), "&sslmode=require", "&sslrootcert=" + certificates.authority());
    }

    /** Starts MariaDB with this identity, and extra arguments. */
    public static SqlTls mariaDb(Certificates certificates, Identity identity, String... arguments) {
        LocalProcess process = MariaDbServer.process(arguments)
                .command("--ssl-key=" + identity.key(), "--ssl-cert=" + identity.certificate())
                .command("--require-secure-transport=ON");
        String trust = "&trustCertificateKeyStoreUrl="
                + certificates.trustStore().toUri()
                + "&trustCertificateKeyStoreType=PKCS12&trustCertificateKeyStorePassword=" + Certificates.PASSWORD;
        return new SqlTls(MariaDbServer.start(process), "&sslMode=REQUIRED", trust);
    }

    /** Returns a URL that requires TLS, and names the authority to trust. */
    @Override
    public String url() {
        return urlWithoutTrust() + trust;
    }

    /** Returns a URL that requires TLS, and names no authority. */
    public String urlWithoutTrust() {
        return server.url() + requirement;
    }

    @Override
    public List<Node> nodes() {
        return server.nodes();
    }

    @Override
    public Node leader() {
        return server.leader();
    }

    @Override
    public void close() {
        server.close();
    }
}
