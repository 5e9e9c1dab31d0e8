package dev.holdfast.redis;

import dev.holdfast.tck.LockTck;
import dev.holdfast.testbed.Certificates;
import dev.holdfast.testbed.LocalProcess;
import dev.holdfast.testbed.RedisServer;
import java.io.IOException;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;

/** Over mutual TLS, as a user with only the documented privileges. */
@Tag("long")
class TlsTckTest extends LockTck {
    private static Certificates certificates;
    private static RedisServer server;

    static LocalProcess process(Certificates authority, Certificates.Identity identity) {
        LocalProcess process = RedisServer.process("--port", "0");
        return process.command("--tls-port", process.port(), "--tls-ca-cert-file", authority.authority())
                .command("--tls-cert-file", identity.certificate(), "--tls-key-file", identity.key());
    }

    @BeforeAll
    static void start() throws IOException {
        certificates = Certificates.create();
        server = RedisServer.start(process(certificates, certificates.server())
                .command("--user", "default", "off", "--user")
                .command(Stream.of(SecurityTest.documentedAcl()).skip(2).toArray()));
    }

    @AfterAll
    static void stop() {
        server.close();
        certificates.close();
    }

    @Override
    protected String url() {
        return server.url().replace("redis://", "rediss://holdfast:secret@");
    }

    @Override
    protected Map<String, String> configuration() {
        Certificates.Identity client = certificates.client("app");
        return Map.of(
                "holdfast.tls-ca", certificates.authority().toString(),
                "holdfast.tls-cert", client.certificate().toString(),
                "holdfast.tls-key", client.key().toString());
    }
}
