/**
 * Locks on MySQL, MariaDB and PostgreSQL, and {@link dev.holdfast.jdbc.SqlFence}, which protects SQL data from a former
 * holder of a lock on any store.
 */
@NullMarked
package dev.holdfast.jdbc;

import org.jspecify.annotations.NullMarked;
