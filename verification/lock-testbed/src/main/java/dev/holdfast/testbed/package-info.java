/** Real servers for tests and benchmarks, on free loopback ports, that can be killed, paused and restarted. */
@NullMarked
package dev.holdfast.testbed;

import org.jspecify.annotations.NullMarked;
