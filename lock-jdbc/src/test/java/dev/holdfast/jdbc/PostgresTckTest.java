package dev.holdfast.jdbc;

import dev.holdfast.testbed.SingleServer;
import java.util.Optional;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;

class PostgresTckTest extends SqlTck {
    private static String url;
    private static String otherUrl;

    @AutoClose
    private static SingleServer other;

    @BeforeAll
    static void createDatabases() {
        url = Db.POSTGRES.fresh();
        other = Db.POSTGRES.start();
        otherUrl = sameDatabaseOn(other, url);
    }

    @Override
    protected String url() {
        return url;
    }

    @Override
    protected Optional<String> otherUrl() {
        return Optional.of(otherUrl);
    }
}
