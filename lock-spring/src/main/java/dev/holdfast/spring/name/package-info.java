/**
 * Turns expressions and values into lock names that are the same on every node.
 *
 * <p>This package is internal, and may change in any release.
 */
@NullMarked
package dev.holdfast.spring.name;

import org.jspecify.annotations.NullMarked;
