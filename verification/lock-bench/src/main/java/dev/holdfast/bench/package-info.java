/** Measures Holdfast beside other lock libraries, on the same servers and under the same loads. */
@NullMarked
package dev.holdfast.bench;

import org.jspecify.annotations.NullMarked;
