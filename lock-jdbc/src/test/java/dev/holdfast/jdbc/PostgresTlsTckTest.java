package dev.holdfast.jdbc;

import dev.holdfast.testbed.SqlTls;
import org.junit.jupiter.api.BeforeAll;

class PostgresTlsTckTest extends SqlTlsTck {
    @BeforeAll
    static void start() {
        server =
                SqlTls.postgres(certificates, certificates.server(), "--default-transaction-isolation=repeatable read");
    }
}
