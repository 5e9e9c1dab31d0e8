/**
 * The locks of the registry for Spring Integration.
 *
 * <p>This package is internal, and may change in any release.
 */
@NullMarked
package dev.holdfast.spring.registry;

import org.jspecify.annotations.NullMarked;
