package dev.holdfast.jdbc;

class MariaDbPooledTckTest extends PooledTck {
    MariaDbPooledTckTest() {
        super(Db.MARIADB.fresh(), "TRANSACTION_READ_UNCOMMITTED");
    }
}
