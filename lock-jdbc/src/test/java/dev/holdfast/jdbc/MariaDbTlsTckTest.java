package dev.holdfast.jdbc;

import dev.holdfast.testbed.SqlTls;
import org.junit.jupiter.api.BeforeAll;

class MariaDbTlsTckTest extends SqlTlsTck {
    @BeforeAll
    static void start() {
        server = SqlTls.mariaDb(
                certificates,
                certificates.server(),
                "--transaction-isolation=SERIALIZABLE",
                "--autocommit=0",
                "--auto-increment-increment=3");
    }
}
