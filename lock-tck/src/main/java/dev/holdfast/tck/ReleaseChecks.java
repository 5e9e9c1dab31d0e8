package dev.holdfast.tck;

import static dev.holdfast.tck.Time.PATIENCE;
import static dev.holdfast.tck.Trial.assertBusy;
import static dev.holdfast.tck.Trial.assertFree;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Hold;
import dev.holdfast.LockInfo;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** When a close returns, the store has let the claim go. */
final class ReleaseChecks {
    private ReleaseChecks() {}

    @Check(rule = Rule.RELEASE_VISIBLE)
    static void lockIsFreeWhenCloseReturns(Trial t) throws Exception {
        for (int i = 0; i < 20; i++) {
            Optional<Hold> hold = t.clients().get(i % 3).lock(t.name).tryAcquire();
            assertThat(hold).as("try number %d, just after a close", i).isPresent();
            if (i % 2 == 0) {
                hold.orElseThrow().close();
            } else {
                Time.get(hold.orElseThrow().closeAsync());
            }
        }
        assertThat(t.a().inspect(t.name)).isEmpty();
    }

    @Check(rule = Rule.RELEASE_VISIBLE)
    static void onlyTheOutermostCloseReleases(Trial t) throws Exception {
        try (Hold outer = t.a().lock(t.name).acquire(PATIENCE)) {
            t.a().lock(t.name).acquire(PATIENCE).close();
            assertBusy(t.b().lock(t.name));
            assertThat(outer.isValid()).isTrue();
        }
        assertFree(t.c().lock(t.name));
    }

    @Check(rule = Rule.RELEASE_VISIBLE)
    static void asynchronousWorkKeepsTheLockUntilItEnds(Trial t) throws Exception {
        CompletableFuture<Hold> started = new CompletableFuture<>();
        CompletableFuture<String> work = new CompletableFuture<>();
        CompletableFuture<String> result = t.a().lock(t.name).callAsync(PATIENCE, hold -> {
            started.complete(hold);
            return work;
        });
        Time.get(started);
        assertBusy(t.b().lock(t.name));
        IOException failure = new IOException("from the work");
        work.completeExceptionally(failure);
        assertThatThrownBy(() -> Time.get(result)).isSameAs(failure);
        assertFree(t.c().lock(t.name));
    }

    @Check(rule = Rule.RELEASE_VISIBLE)
    static void storeShowsWhoHoldsAndWhoWaits(Trial t) throws Exception {
        String label = "request 7 'é' \\ %s";
        Hold first = t.take(t.a().lock(t.name).label(label));
        CompletableFuture<Hold> local = t.queue(t.a().lock(t.name).label("local"));
        assertThat(t.inspect(t.name).holders()).singleElement().satisfies(holder -> {
            assertThat(holder.token()).isEqualTo(first.token());
            assertThat(holder.label()).isEqualTo(label);
            assertThat(holder.pid()).isEqualTo(ProcessHandle.current().pid());
            assertThat(holder.thread()).isEqualTo(Thread.currentThread().getName());
        });
        first.close();
        long token = Time.get(local).token();
        Time.await(
                "the store shows the new holder",
                () -> t.inspect(t.name).holders().stream()
                        .anyMatch(holder -> holder.label().equals("local") && holder.token() == token));
        assertThat(t.queue(t.b().lock(t.name).label("rival"), t.name, 1)).isNotDone();
        assertThat(t.inspect(t.name).waiters())
                .extracting(LockInfo.Claimant::label)
                .containsExactly("rival");
    }
}
