/** The in-process store. Not exported. */
@NullMarked
package dev.holdfast.mem;

import org.jspecify.annotations.NullMarked;
