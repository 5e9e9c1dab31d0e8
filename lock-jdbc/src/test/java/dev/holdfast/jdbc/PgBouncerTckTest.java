package dev.holdfast.jdbc;

import dev.holdfast.testbed.PgBouncer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;

/** Transaction pooling, on a server whose defaults are SERIALIZABLE and asynchronous commits. */
@Tag("long")
class PgBouncerTckTest extends SqlTck {
    private static PgBouncer bouncer;

    @BeforeAll
    static void start() {
        bouncer = PgBouncer.start("--default-transaction-isolation=serializable", "--synchronous-commit=off");
    }

    @AfterAll
    static void stop() {
        bouncer.close();
    }

    @Override
    protected String url() {
        return bouncer.url();
    }
}
