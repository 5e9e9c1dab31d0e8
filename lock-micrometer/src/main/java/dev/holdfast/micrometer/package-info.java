/** Metrics ({@link dev.holdfast.micrometer.LockMetrics}) and trace spans ({@link dev.holdfast.micrometer.LockSpans}). */
@NullMarked
package dev.holdfast.micrometer;

import org.jspecify.annotations.NullMarked;
