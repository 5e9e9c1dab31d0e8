/** Who waits and who holds in this JVM: re-entry, the queue and the hand-off. */
@NullMarked
package dev.holdfast.local;

import org.jspecify.annotations.NullMarked;
