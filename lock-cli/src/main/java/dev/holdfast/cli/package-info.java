/** The {@code holdfast} command. It is a program, not an API: its contract is its arguments, output and exit codes. */
@NullMarked
package dev.holdfast.cli;

import org.jspecify.annotations.NullMarked;
