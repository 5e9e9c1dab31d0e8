/** Everything about locking that is not particular to a store. Not exported. */
@NullMarked
package dev.holdfast.engine;

import org.jspecify.annotations.NullMarked;
