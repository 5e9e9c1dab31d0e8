import org.jspecify.annotations.NullMarked;

/** Locks on MySQL, MariaDB and PostgreSQL, and a fence for SQL data. */
@NullMarked
@SuppressWarnings("requires-automatic")
module dev.holdfast.jdbc {
    requires static org.jspecify;
    requires transitive dev.holdfast;
    requires transitive java.sql;
    requires com.zaxxer.hikari;
    requires static org.postgresql.jdbc;
    requires static org.checkerframework.checker.qual;

    exports dev.holdfast.jdbc;

    provides dev.holdfast.spi.Backend with
            dev.holdfast.jdbc.JdbcBackend;
}
