/** The locks that users call, and what is built on them: multi-lock, stripes, election, run once and single flight. */
@NullMarked
package dev.holdfast.recipes;

import org.jspecify.annotations.NullMarked;
