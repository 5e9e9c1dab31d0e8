package dev.holdfast.jdbc;

import dev.holdfast.tck.LockTck;
import java.util.OptionalLong;

abstract class SqlTck extends LockTck {
    @Override
    protected OptionalLong liveEntries(String namespace) {
        return Db.rows(url(), namespace);
    }
}
