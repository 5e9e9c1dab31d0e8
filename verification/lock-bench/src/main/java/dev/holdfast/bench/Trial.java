package dev.holdfast.bench;

import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.HdrHistogram.Histogram;

/** One contender under one load: its warm-up and its measured runs. After a failure it runs no more. */
final class Trial {
    private static final Duration SLICE = Duration.ofMillis(400);
    /** Compiling for less than this in one slice counts as having settled. */
    private static final long QUIET_MILLIS = 50;

    private final Load load;
    private final Contender contender;
    private final List<Run.Sample> samples = new ArrayList<>();
    private long requests;
    private String failure = "";

    Trial(Load load, Contender contender) {
        this.load = load;
        this.contender = contender;
    }

    /**
     * Runs on two threads until the JIT compiler settles, since many busy threads would starve it; then likewise at full
     * strength, for the code that only a crowd reaches.
     */
    void warmUp(Duration longest) {
        attempt(() -> {
            int clients = load.threads == 1 ? Math.min(2, load.clients) : 1;
            settle(clients, 2 / clients, longest);
            settle(load.clients, Math.min(load.threads, 64), longest);
        });
    }

    private void settle(int clients, int threadsEach, Duration longest) throws Exception {
        long deadline = System.nanoTime() + longest.toNanos();
        long before;
        do {
            before = compilingMillis();
            run(clients, threadsEach, SLICE);
        } while (compilingMillis() - before > QUIET_MILLIS && System.nanoTime() - deadline < 0);
    }

    void measure(Duration length, Meter meter) {
        attempt(() -> {
            contender.clients(load.clients);
            long before = meter.requests();
            // So many threads need longer to complete several cycles each.
            samples.add(run(load.clients, load.threads, load.isVirtual() ? length.multipliedBy(5) : length));
            requests += meter.requests() - before;
        });
    }

    Result result() {
        String name = Options.word(load);
        if (!failure.isEmpty()) {
            return new Result(name, contender.name(), contender.role(), 0, 0, 0, 0, 0, 0, List.of(), 0, failure);
        }
        double[] rates = samples.stream().mapToDouble(Run.Sample::rate).sorted().toArray();
        Histogram waits = new Histogram(2);
        samples.forEach(sample -> waits.add(sample.waits()));
        return new Result(
                name,
                contender.name(),
                contender.role(),
                (rates[rates.length / 2] + rates[(rates.length - 1) / 2]) / 2,
                rates[0],
                rates[rates.length - 1],
                waits.getValueAtPercentile(50),
                waits.getValueAtPercentile(99),
                waits.getMaxValue(),
                IntStream.range(0, load.clients).mapToObj(this::cyclesOf).toList(),
                (double) requests
                        / samples.stream().mapToLong(Run.Sample::allCycles).sum(),
                "");
    }

    private long cyclesOf(int client) {
        return samples.stream().mapToLong(sample -> sample.cycles().get(client)).sum();
    }

    private Run.Sample run(int clients, int threadsEach, Duration length) throws Exception {
        Run run = new Run(load, contender.clients(clients));
        return load == Load.BUSY
                ? run.measureAgainst(contender.clients(clients + 1).get(clients), threadsEach, length)
                : run.measure(threadsEach, length);
    }

    private static long compilingMillis() {
        return ManagementFactory.getCompilationMXBean().getTotalCompilationTime();
    }

    private interface Step {
        void run() throws Exception;
    }

    private void attempt(Step step) {
        try {
            if (failure.isEmpty()) {
                step.run();
            }
        } catch (Exception e) {
            failure = Table.cell(e instanceof Run.Failure ? String.valueOf(e.getMessage()) : e.toString());
            System.getLogger("bench").log(System.Logger.Level.ERROR, contender.name() + " failed under " + load, e);
        }
    }
}
