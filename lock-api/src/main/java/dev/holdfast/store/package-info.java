/** One connection to a store, with its timeouts, and the records that the engine keeps there. */
@NullMarked
package dev.holdfast.store;

import org.jspecify.annotations.NullMarked;
