/** Moving names from one store to another: the bridge, the cutover and their rules. */
@NullMarked
package dev.holdfast.migration;

import org.jspecify.annotations.NullMarked;
