package dev.holdfast.spi;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A claim as a store shows it. One made by another library, in the native layout, is exclusive, with an id of the
 * store's choice, empty details and a token of 0.
 *
 * @param claim the claim, with its latest mode and details
 * @param granted whether it holds the name
 * @param token as in {@link Outcome.Granted}, if it is granted
 * @param leaseLeft how long it lasts without a renewal; null if the store cannot say
 */
public record StoredClaim(
        Claim claim, boolean granted, long token, @Nullable Duration leaseLeft) {}
