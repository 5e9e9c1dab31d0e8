/** Tests of a release build, from outside the reactor. */
@NullMarked
package dev.holdfast.consumer;

import org.jspecify.annotations.NullMarked;
