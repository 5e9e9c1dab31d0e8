package dev.holdfast.tck;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.tck.Check.Stage;
import java.io.IOException;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

/** Proves that the kit can fail. */
class BrokenStoresTest {
    @TestFactory
    Stream<DynamicTest> eachDefectIsRejectedByTheRuleThatItBreaks() {
        Map<Defect, List<Run.Pending>> runs = new EnumMap<>(Defect.class);
        for (Defect defect : EnumSet.complementOf(EnumSet.of(Defect.NONE))) {
            runs.put(defect, run(defect, Set.of(defect.broken)).start());
        }
        return runs.keySet().stream()
                .map(defect -> DynamicTest.dynamicTest(defect + " breaks " + defect.broken, () -> {
                    List<Run.Result> failed = failures(runs.get(defect));
                    assertThat(failed).as("checks that reject %s", defect).isNotEmpty();
                    System.out.println(
                            defect + " is rejected by " + failed.get(0).check().title());
                }));
    }

    /** Otherwise something other than the defect could be what the kit rejects. */
    @Test
    void sameStoreWithNoDefectPassesThoseRules() {
        Set<Rule> rules =
                Arrays.stream(Defect.values()).map(defect -> defect.broken).collect(Collectors.toSet());
        try (Run run = run(Defect.NONE, rules)) {
            List<Run.Pending> checks = run.start();
            assertThat(checks).isNotEmpty();
            failures(checks).forEach(Run.Result::rethrow);
        }
    }

    @TestFactory
    Stream<DynamicTest> eachDefectOfAConnectionIsRejectedByTheChecksThatLookForIt() {
        Map<ConnectionDefect, CompletableFuture<List<Run.Result>>> runs = new EnumMap<>(ConnectionDefect.class);
        for (ConnectionDefect defect : ConnectionDefect.values()) {
            runs.put(defect, Time.spawn(() -> runOverTcp(defect)));
        }
        return runs.keySet().stream()
                .map(defect -> DynamicTest.dynamicTest(defect.toString(), () -> {
                    List<Run.Result> results = runs.get(defect).get();
                    assertThat(results)
                            .extracting(result -> result.check().method().getName())
                            .containsExactlyInAnyOrderElementsOf(defect.checks());
                    for (Run.Result result : results) {
                        if (defect == ConnectionDefect.NONE) {
                            result.rethrow();
                        } else {
                            assertThat(result.failure())
                                    .as("what '%s' made of %s", result.check().title(), defect)
                                    .isNotNull();
                            System.out.println(
                                    defect + " is rejected by " + result.check().title() + ": " + result.failure());
                        }
                    }
                }));
    }

    private static List<Run.Result> runOverTcp(ConnectionDefect defect) throws IOException {
        try (DialledServer first = new DialledServer();
                DialledServer second = new DialledServer()) {
            LockTck kit = new LockTck() {
                @Override
                protected String url() {
                    return first.url(defect);
                }

                @Override
                protected Optional<String> otherUrl() {
                    return Optional.of(second.url(defect));
                }
            };
            try (Run run = new Run(
                    kit, check -> defect.checks().contains(check.method().getName()))) {
                return run.start().stream().map(check -> check.result().join()).toList();
            }
        }
    }

    private static Run run(Defect defect, Set<Rule> rules) {
        LockTck kit = new LockTck() {
            @Override
            protected String url() {
                return defect.url();
            }
        };
        // The other stores' threads would disturb a count of threads.
        return new Run(
                kit,
                check -> rules.contains(check.rule())
                        && (defect.check == null
                                || defect.check.equals(check.method().getName()))
                        && check.stage() != Stage.FULL_SIZE
                        && !check.title().contains("threads are daemons"));
    }

    private static List<Run.Result> failures(List<Run.Pending> checks) {
        return checks.stream()
                .map(check -> check.result().join())
                .filter(result -> result.failure() != null)
                .toList();
    }
}
