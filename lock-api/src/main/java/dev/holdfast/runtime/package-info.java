/** Time, threads and logging, and the loop in which all of a client's state changes. */
@NullMarked
package dev.holdfast.runtime;

import org.jspecify.annotations.NullMarked;
