/**
 * Spring Boot integration: a {@link dev.holdfast.LockClient} bean from the {@code holdfast.*} properties, {@link
 * dev.holdfast.spring.Locked}, {@link dev.holdfast.spring.RunOnce}, and adapters for Spring Integration and ShedLock.
 */
@NullMarked
package dev.holdfast.spring;

import org.jspecify.annotations.NullMarked;
