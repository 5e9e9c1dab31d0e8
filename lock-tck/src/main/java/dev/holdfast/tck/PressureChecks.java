package dev.holdfast.tck;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.tck.Check.Stage;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The application's JVM runs short of processor, heap or stack. Each check runs in a child JVM of its own. */
final class PressureChecks {
    private PressureChecks() {}

    @Check(rule = Rule.NO_STARVATION, stage = Stage.FULL_SIZE)
    static void busyVirtualThreadsCostNoHoldAndDelayNoOtherThread(Trial t) throws Exception {
        // The burst of claims alone can keep a cold client and its store busy for the whole of the kit's short lease.
        run(
                t,
                BusyCarrier.class,
                t.longerLease(2),
                "-Djdk.virtualThreadScheduler.parallelism=1",
                "-Djdk.virtualThreadScheduler.maxPoolSize=1");
    }

    @Check(rule = Rule.LOSS_FIRST, stage = Stage.FULL_SIZE)
    static void clientRecoversFromAFullHeapAndReportsEachLoss(Trial t) throws Exception {
        run(t, FullHeap.class, t.subject.kit.lease(), "-Xmx32m");
    }

    @Check(rule = Rule.NO_ORPHANS, stage = Stage.FULL_SIZE)
    static void stackOverflowFailsOnlyItsOwnCall(Trial t) throws Exception {
        run(t, FullStack.class, t.subject.kit.lease());
    }

    private static void run(Trial t, Class<?> main, Duration lease, String... limits) throws Exception {
        List<String> options = new ArrayList<>(t.subject.kit.jvmOptions());
        options.add("-Dtck.scale=" + System.getProperty("tck.scale", "1"));
        options.addAll(List.of(limits));
        Map<String, String> keys = t.subject.keys("tck-" + Subject.unique());
        keys.put("holdfast.lease", lease.toMillis() + "ms");
        ChildJvm child = t.own(ChildJvm.start(main, keys, options, false));
        String verdict = Time.get(
                Time.spawn(() -> String.join("\n", child.output().lines().toList())), Time.PATIENCE.multipliedBy(6));
        assertThat(verdict)
                .withFailMessage(() -> verdict + "\nThe child's log ends:\n" + child.log())
                .isEqualTo(PressuredJvm.PASSED);
    }
}
