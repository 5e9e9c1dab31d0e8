/** A sample service. Any number of instances share one SQL database and one lock store. */
@NullMarked
package dev.holdfast.flashsale;

import org.jspecify.annotations.NullMarked;
