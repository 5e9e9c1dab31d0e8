package dev.holdfast.jdbc;

class PostgresPooledTckTest extends PooledTck {
    PostgresPooledTckTest() {
        super(Db.POSTGRES.fresh(), "TRANSACTION_SERIALIZABLE");
    }
}
