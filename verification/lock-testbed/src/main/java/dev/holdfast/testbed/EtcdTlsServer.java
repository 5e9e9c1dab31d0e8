package dev.holdfast.testbed;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLEncoder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * One etcd server that takes only TLS with a client certificate, and only known users. {@link #USER} has the least that
 * Holdfast needs: readwrite on the prefix {@code holdfast/}.
 */
public final class EtcdTlsServer implements Deployment {
    /** The user, whose role has the same name. A client certificate with this common name needs no password. */
    public static final String USER = "locker";

    /** The user's password, with characters that a URL must escape. */
    public static final String PASSWORD = "p@ss #%+:/w0rd";

    private final Certificates certificates = Certificates.create();
    private final LocalProcess process = EtcdServer.process();

    private EtcdTlsServer() {}

    /** Starts a server, with extra arguments such as {@code "--auth-token-ttl=1"}. */
    public static EtcdTlsServer start(String... arguments) {
        EtcdTlsServer server = new EtcdTlsServer();
        try {
            server.launch(arguments);
            return server;
        } catch (RuntimeException e) {
            server.close();
            throw e;
        }
    }

    private void launch(String... arguments) {
        String clients = "https://" + process.address();
        Certificates.Identity identity = certificates.server();
        process.command("--listen-client-urls=" + clients, "--advertise-client-urls=" + clients)
                .command("--cert-file=" + identity.certificate(), "--key-file=" + identity.key())
                .command("--client-cert-auth", "--trusted-ca-file=" + certificates.authority(), "--bcrypt-cost=4")
                .arguments(arguments)
                .start();
        administer("user", "add", "root", "--no-password");
        administer("user", "grant-role", "root", "root");
        administer("user", "add", USER, "--new-user-password=" + PASSWORD);
        administer("role", "add", USER);
        administer("role", "grant-permission", USER, "--prefix", "readwrite", "holdfast/");
        administer("user", "grant-role", USER, USER);
        administer("auth", "enable");
    }

    /** Runs {@code etcdctl} as root. */
    public void administer(String... arguments) {
        Certificates.Identity root = certificates.client("root");
        List<Object> line = new ArrayList<>(List.of(
                Program.find("etcdctl", "etcd-client"),
                "--endpoints=https://" + process.address(),
                "--dial-timeout=30s",
                "--command-timeout=30s",
                "--cacert=" + certificates.authority(),
                "--cert=" + root.certificate(),
                "--key=" + root.key()));
        line.addAll(List.of(arguments));
        process.prepare(line.toArray());
    }

    /** Returns the authority that signed the server's certificate, and whose clients it takes. */
    public Certificates certificates() {
        return certificates;
    }

    /** Logs in by password, over a certificate that names no user. */
    @Override
    public String url() {
        return "etcd://" + USER + ":" + escape(PASSWORD) + "@" + process.address() + "?" + tlsOptions("nobody");
    }

    /** Returns the query that trusts the server, and shows a certificate with this common name. */
    public String tlsOptions(String commonName) {
        Certificates.Identity identity = certificates.client(commonName);
        return option("tls-ca", certificates.authority()) + "&" + option("tls-cert", identity.certificate()) + "&"
                + option("tls-key", identity.key());
    }

    @Override
    public List<Node> nodes() {
        return List.of(process);
    }

    @Override
    public Node leader() {
        return process;
    }

    @Override
    public void close() {
        process.close();
        certificates.close();
    }

    private static String option(String key, Path file) {
        return key + "=" + escape(file.toString());
    }

    private static String escape(String text) {
        return URLEncoder.encode(text, UTF_8).replace("+", "%20");
    }
}
