/**
 * Runs an annotated method under its lock, and keeps the hold until its work and transactions have ended.
 *
 * <p>This package is internal, and may change in any release.
 */
@NullMarked
package dev.holdfast.spring.call;

import org.jspecify.annotations.NullMarked;
