package dev.holdfast.jdbc;

import org.junit.jupiter.api.BeforeAll;

class MariaDbTckTest extends SqlTck {
    private static String url;

    @BeforeAll
    static void createDatabase() {
        url = Db.MARIADB.fresh();
    }

    @Override
    protected String url() {
        return url;
    }
}
