/** The compatibility kit. A backend's author extends {@link dev.holdfast.tck.LockTck} and supplies a URL. */
@NullMarked
package dev.holdfast.tck;

import org.jspecify.annotations.NullMarked;
