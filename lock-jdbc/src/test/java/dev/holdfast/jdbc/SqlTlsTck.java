package dev.holdfast.jdbc;

import dev.holdfast.testbed.Certificates;
import dev.holdfast.testbed.SqlTls;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;

/** Verified TLS, on a server whose defaults are not the usual ones. */
@Tag("long")
abstract class SqlTlsTck extends SqlTck {
    static Certificates certificates;
    static SqlTls server;

    @BeforeAll
    static void createAuthority() {
        certificates = Certificates.create();
    }

    @AfterAll
    static void stop() {
        server.close();
        certificates.close();
    }

    @Override
    protected String url() {
        return server.url();
    }
}
