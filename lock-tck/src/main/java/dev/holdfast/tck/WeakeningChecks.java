package dev.holdfast.tck;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.holdfast.Capability;
import dev.holdfast.Consistency;
import dev.holdfast.LockClient;
import dev.holdfast.LockConfigException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.tck.Check.Stage;
import dev.holdfast.tck.Network.Fault;
import java.io.PrintWriter;
import java.io.StringWriter;

/** What a store cannot do is refused, and secrets stay secret. */
final class WeakeningChecks {
    private WeakeningChecks() {}

    /** Stands in for each check of a kind of lock that the backend does not declare. */
    static boolean refusedForLackOfCapability(Trial t, Rule rule) {
        Capability needed = rule == Rule.FAIR ? Capability.FAIR : rule == Rule.SEMAPHORE ? Capability.SEMAPHORE : null;
        if (needed == null || t.subject.info().capabilities().contains(needed)) {
            return false;
        }
        LockClient client = t.a();
        Throwable refusal = catchThrowable(
                () -> (rule == Rule.FAIR ? client.fairLock(t.name) : client.semaphore(t.name, 2)).tryAcquire());
        assertThat(refusal).isInstanceOf(LockConfigException.class);
        assertThat(refusal.getMessage())
                .containsIgnoringCase(needed.name())
                .contains(t.subject.info().name());
        assertThat(client.inspect(t.name)).isEmpty();
        t.noteRefusal();
        return true;
    }

    /** For an in-process store, this is how the promises between processes are refused. */
    @Check(rule = Rule.NO_WEAKENING)
    static void storeBelowWhatIsRequiredIsRefused(Trial t) {
        Consistency declared = t.subject.info().consistency();
        for (Consistency required : Consistency.values()) {
            LockClient.Builder builder = t.subject.builder(t.namespace()).set("holdfast.requires", required.toString());
            if (required.compareTo(declared) > 0) {
                assertThatThrownBy(builder::build)
                        .isInstanceOf(LockConfigException.class)
                        .hasMessageContaining(required.toString());
            } else if (required == declared) {
                try (LockClient client = t.subject.connect(builder)) {
                    assertThat(client.status().get(0).backend()).isEqualTo(t.subject.info());
                }
            }
        }
    }

    @Check(rule = Rule.NO_WEAKENING)
    static void misspeltKeyIsRefused(Trial t) {
        assertThatThrownBy(() -> t.subject
                        .builder(t.namespace())
                        .set("holdfast.laese", "5s")
                        .build())
                .isInstanceOf(LockConfigException.class)
                .hasMessageContainingAll("laese", "lease");
    }

    @Check(rule = Rule.NO_WEAKENING, stage = Stage.WAITING)
    static void unreachableStoreFailsTheStartAndShowsNoSecret(Trial t) {
        String secret = Subject.unique();
        Subject.Route route = t.subject.route(t.namespace());
        t.own(route.network()).impose(Fault.REFUSE);
        route.builder().set("holdfast.username", "tck").set("holdfast.password", secret + "@#%+:/ ");
        // The client library is loaded by now, so the time below is the attempt's alone.
        t.clients();
        long start = System.nanoTime();
        Throwable failure = catchThrowable(() -> route.builder().build().close());
        Time.assertWithin(Subject.TIMEOUT.multipliedBy(3), start, "the start failed");
        assertThat(failure).isInstanceOf(LockUnavailableException.class);
        StringWriter trace = new StringWriter();
        failure.printStackTrace(new PrintWriter(trace));
        assertThat(trace + " " + route.builder()).doesNotContain(secret);
    }
}
