package dev.holdfast.jdbc;

import org.junit.jupiter.api.BeforeAll;

class PostgresTckTest extends SqlTck {
    private static String url;

    @BeforeAll
    static void createDatabase() {
        url = Db.POSTGRES.fresh();
    }

    @Override
    protected String url() {
        return url;
    }
}
