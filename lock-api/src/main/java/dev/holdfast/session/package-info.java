/** A client's claims in one store: batching, the heartbeat, registration and the store's identity. */
@NullMarked
package dev.holdfast.session;

import org.jspecify.annotations.NullMarked;
