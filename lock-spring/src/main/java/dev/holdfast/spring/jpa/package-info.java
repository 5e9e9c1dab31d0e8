/**
 * Keeps Hibernate's managed entities in step with a lock. This package is internal, and may change in any release.
 *
 * <p>{@code ThreadSessions} finds the sessions. For each, {@code SessionRefresh} reads the rows again, {@code
 * TrackedEntity} and {@code TrackedCollection} compare them by {@code Fingerprint} and update the objects, and {@code
 * DeletedEntities} deals with those whose rows are gone.
 */
@NullMarked
package dev.holdfast.spring.jpa;

import org.jspecify.annotations.NullMarked;
