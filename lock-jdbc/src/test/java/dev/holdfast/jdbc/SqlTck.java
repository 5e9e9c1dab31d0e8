package dev.holdfast.jdbc;

import dev.holdfast.tck.LockTck;
import dev.holdfast.testbed.SingleServer;
import java.net.URI;
import java.util.OptionalLong;

abstract class SqlTck extends LockTck {
    /** Creates a database with the name of the one at {@code url} on another server, and returns its URL. */
    static String sameDatabaseOn(SingleServer other, String url) {
        URI database = URI.create(url.substring("jdbc:".length()));
        Db.sql(other.url(), "CREATE DATABASE " + database.getPath().substring(1));
        return url.replace(database.getAuthority(), other.address());
    }

    @Override
    protected OptionalLong liveEntries(String namespace) {
        return Db.rows(url(), namespace);
    }
}
