/** Locks on Redis. Start at {@code RedisStore} or {@code RedLockStore}; the queue itself is in the Lua resources. */
@NullMarked
package dev.holdfast.redis;

import org.jspecify.annotations.NullMarked;
