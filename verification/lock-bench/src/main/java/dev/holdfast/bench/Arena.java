package dev.holdfast.bench;

import dev.holdfast.testbed.Deployment;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A store's running servers, on which every contender is measured. */
final class Arena implements AutoCloseable {
    final Store store;
    final String url;
    final Meter meter;
    private final Deployment servers;
    private final @Nullable DelayLine line;

    Arena(Store store, Duration delay) throws IOException {
        this.store = store;
        this.servers = store.start();
        this.meter = store.meter(servers);
        this.line = delay.isZero() ? null : new DelayLine(servers.leader().port(), delay);
        this.url = line == null
                ? servers.url()
                : servers.url().replace(servers.leader().address(), line.address());
    }

    /** Warms everything up, then measures in rounds, so that a machine's slow minute costs no contender all its runs. */
    List<Result> compare(Options options) throws Exception {
        List<Contender> contenders =
                store.contenders(url).stream().filter(options::wants).toList();
        try {
            List<Trial> trials = new ArrayList<>();
            for (Load load : options.loads()) {
                for (Contender contender : contenders) {
                    if (contender.enters(load)) {
                        trials.add(new Trial(load, contender));
                    }
                }
            }
            if (trials.isEmpty()) {
                throw new IllegalArgumentException("No chosen contender on " + store.title + " has the chosen loads");
            }
            if (!options.warmUp.isZero()) {
                System.err.println(store.title + ": warming up");
                trials.forEach(trial -> trial.warmUp(options.warmUp));
            }
            List<Trial> order = new ArrayList<>(trials);
            for (int round = 1; round <= options.repeats; round++) {
                System.err.println(store.title + ": round " + round + " of " + options.repeats);
                order.forEach(trial -> trial.measure(options.length, meter));
                Collections.reverse(order);
            }
            return trials.stream().map(Trial::result).toList();
        } finally {
            contenders.forEach(Contender::close);
        }
    }

    @Override
    public void close() throws IOException {
        try (servers) {
            if (line != null) {
                line.close();
            }
        }
    }
}
