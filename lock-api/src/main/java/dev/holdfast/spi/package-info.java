/** What a backend implements: a {@link dev.holdfast.spi.Backend} that opens a {@link dev.holdfast.spi.LockStore}. */
@NullMarked
package dev.holdfast.spi;

import org.jspecify.annotations.NullMarked;
