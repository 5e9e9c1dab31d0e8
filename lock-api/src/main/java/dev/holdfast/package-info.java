/** The API that applications call. Start at {@link dev.holdfast.LockClient}. */
@NullMarked
package dev.holdfast;

import org.jspecify.annotations.NullMarked;
