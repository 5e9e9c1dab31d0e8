package dev.holdfast.jdbc;

import dev.holdfast.tck.LockTck;
import java.util.OptionalLong;
import org.junit.jupiter.api.Tag;

/** The kit over an application's pool, whose connections start at some isolation level. */
@Tag("long")
abstract class PooledTck extends LockTck {
    private final String database;
    private final String isolation;

    PooledTck(String database, String isolation) {
        this.database = database;
        this.isolation = isolation;
    }

    @Override
    protected String url() {
        return PooledBackend.url(database, isolation);
    }

    @Override
    protected OptionalLong liveEntries(String namespace) {
        return Db.rows(database, namespace);
    }
}
