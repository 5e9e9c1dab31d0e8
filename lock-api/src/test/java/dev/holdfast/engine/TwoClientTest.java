package dev.holdfast.engine;

import dev.holdfast.LockClient;

/** A base for examples with a client that the test disturbs, and a healthy rival on the same store. */
abstract class TwoClientTest extends SimulatedTest {
    final World.Machine machine = world.new Machine();
    final Wire wire = machine.wire("a");
    final LockClient client = machine.builder("sim:a").build();
    final LockClient rival = builder("sim:a").build();

    String claimId(String name, int place) {
        return stored(name).get(place).claim().id();
    }
}
