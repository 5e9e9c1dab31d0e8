package dev.holdfast.bench;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;
import org.openjdk.jmh.util.Statistics;

/** The calls that do no I/O, and so cost the same on every store, timed by JMH. */
@State(Scope.Thread)
public class Micro {
    private static final String BASELINE = "reentrantLockCycle";

    private final ReentrantLock jdk = new ReentrantLock();
    private final LockClient locks = LockClient.connect("mem:");
    private final DistributedLock lock = locks.lock("held");
    private final Hold hold = lock.tryAcquire().orElseThrow();

    @TearDown
    public void close() {
        hold.close();
        locks.close();
    }

    @Benchmark
    @SuppressWarnings("LockNotBeforeTry") // Nothing lies between the two calls.
    public void reentrantLockCycle() {
        jdk.lock();
        jdk.unlock();
    }

    @Benchmark
    public void reenterAndClose() throws InterruptedException {
        lock.acquire(Holdfast.WAIT).close();
    }

    @Benchmark
    public boolean isValid() {
        return hold.isValid();
    }

    static String measure(Options options) throws RunnerException {
        TimeValue length = TimeValue.milliseconds(options.length.toMillis());
        Runner runner = new Runner(new OptionsBuilder()
                .include(Micro.class.getName())
                .mode(Mode.AverageTime)
                .timeUnit(TimeUnit.NANOSECONDS)
                .forks(1)
                .warmupIterations(options.warmUp.isZero() ? 0 : 3)
                .warmupTime(length)
                .measurementIterations(options.repeats)
                .measurementTime(length)
                .shouldFailOnError(true)
                .verbosity(VerboseMode.SILENT)
                .build());
        Map<String, Statistics> times = new TreeMap<>();
        for (RunResult run : runner.run()) {
            times.put(run.getPrimaryResult().getLabel(), run.getPrimaryResult().getStatistics());
        }
        double baseline = Objects.requireNonNull(times.get(BASELINE)).getPercentile(50);
        Table table = new Table(List.of("Call", "Nanoseconds", "Range", "ReentrantLock cycles"));
        times.forEach((call, time) -> table.row(List.of(
                call,
                Table.number(time.getPercentile(50)),
                Table.number(time.getMin()) + "–" + Table.number(time.getMax()),
                Table.number(time.getPercentile(50) / baseline))));
        return table.toString();
    }
}
