/** Reads and checks configuration. Not exported. */
@NullMarked
package dev.holdfast.config;

import org.jspecify.annotations.NullMarked;
