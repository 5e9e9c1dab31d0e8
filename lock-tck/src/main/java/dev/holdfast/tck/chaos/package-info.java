/**
 * The chaos run: {@link dev.holdfast.tck.chaos.Worker}s record a {@link dev.holdfast.tck.chaos.History} while {@link
 * dev.holdfast.tck.chaos.Chaos} makes faults, and the {@link dev.holdfast.tck.chaos.Checker} judges it.
 */
@NullMarked
package dev.holdfast.tck.chaos;

import org.jspecify.annotations.NullMarked;
