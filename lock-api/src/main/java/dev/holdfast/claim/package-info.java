/** How the waiters in this JVM ask for claims, and hear of them, whatever stores are behind. */
@NullMarked
package dev.holdfast.claim;

import org.jspecify.annotations.NullMarked;
