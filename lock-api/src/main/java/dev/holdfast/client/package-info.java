/** The builder, routing by use case, starting and closing, and inspection. */
@NullMarked
package dev.holdfast.client;

import org.jspecify.annotations.NullMarked;
