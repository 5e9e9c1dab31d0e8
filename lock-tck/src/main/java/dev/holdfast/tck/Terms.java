package dev.holdfast.tck;

import dev.holdfast.Election;
import dev.holdfast.Hold;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Records what a candidate is told. */
final class Terms implements Election.Listener {
    final List<String> calls = new CopyOnWriteArrayList<>();

    @Override
    public void elected(Hold term) {
        calls.add("elected");
    }

    @Override
    public void revoked() {
        calls.add("revoked");
    }

    void await(String... expected) throws Exception {
        Time.await("the listener has heard " + List.of(expected), () -> calls.equals(List.of(expected)));
    }
}
