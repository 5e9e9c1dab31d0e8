/** The program behind {@code scripts/chaos}: the kit's chaos run, on the testbed's deployments. */
@NullMarked
package dev.holdfast.chaos;

import org.jspecify.annotations.NullMarked;
