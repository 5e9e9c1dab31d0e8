/** Two-thread races through the engine, on the in-process store. */
@NullMarked
package dev.holdfast.stress;

import org.jspecify.annotations.NullMarked;
