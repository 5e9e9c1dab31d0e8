/** Locks on etcd. {@code Claims} has the algorithm, {@code Layout} the keys, and {@code Session} the lease. */
@NullMarked
package dev.holdfast.etcd;

import org.jspecify.annotations.NullMarked;
