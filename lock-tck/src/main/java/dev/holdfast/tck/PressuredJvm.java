package dev.holdfast.tck;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockInfo;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.time.Duration;
import java.util.List;

/** What the children of {@link PressureChecks} share. Each prints {@link #PASSED}, or its failure, and ends. */
final class PressuredJvm {
    static final String PASSED = "passed";

    private PressuredJvm() {}

    static void run(LockKind.Work<LockClient.Builder> scenario) {
        PrintStream verdict = System.out;
        System.setOut(System.err);
        try {
            LockClient.Builder builder = LockClient.builder();
            ChildJvm.readKeys(new BufferedReader(new InputStreamReader(System.in, UTF_8)))
                    .forEach(builder::set);
            scenario.run(builder);
            verdict.println(PASSED);
        } catch (Throwable failure) {
            failure.printStackTrace(verdict);
        } finally {
            verdict.flush();
            Runtime.getRuntime().halt(0);
        }
    }

    static Duration leaseOf(LockClient client) {
        return client.status().getFirst().lease();
    }

    static void assertValid(List<Hold> holds) {
        holds.forEach(Hold::ensureValid);
    }

    static void useEachKind(LockClient client, String prefix) throws Exception {
        LockKind.holdingEach(client, prefix, PressuredJvm::assertValid);
    }

    static void awaitNoClaims(LockClient client, String prefix) throws Exception {
        try {
            Time.await("the store shows no claim", () -> client.list(prefix).isEmpty());
        } catch (AssertionError e) {
            assertThat(client.list(prefix).stream().map(LockInfo::name))
                    .as("locks that were never freed")
                    .isEmpty();
        }
    }
}
