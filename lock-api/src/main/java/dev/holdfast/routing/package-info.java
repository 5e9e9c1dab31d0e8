/** Claims that are mirrored in a second store, while clients route a name differently. */
@NullMarked
package dev.holdfast.routing;

import org.jspecify.annotations.NullMarked;
