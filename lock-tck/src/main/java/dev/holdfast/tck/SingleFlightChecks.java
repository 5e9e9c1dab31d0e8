package dev.holdfast.tck;

import static dev.holdfast.tck.Time.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.holdfast.LockClient;
import dev.holdfast.tck.Check.Stage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;

/** A missing cache entry is loaded once. */
final class SingleFlightChecks {
    private SingleFlightChecks() {}

    @Check(rule = Rule.SINGLE_FLIGHT, stage = Stage.LOAD)
    static void twoHundredCallersInFourProcessesLoadOnce(Trial t) throws Exception {
        Crowd crowd = t.own(new Crowd(t));
        Path loads = Files.createFile(crowd.directory.resolve("loads"));
        List<CompletableFuture<String>> callers = crowd.send("miss", t.name, crowd.directory, 200 / Crowd.SIZE);
        Time.await(
                "every caller has missed",
                () -> crowd.files().stream()
                                .filter(file -> file.getFileName().toString().startsWith("missed-"))
                                .count()
                        == Crowd.SIZE);
        t.awaitWaiters(t.name, Crowd.SIZE - 1);
        Files.createFile(crowd.directory.resolve("go"));
        Time.getAll(callers);
        assertThat(Files.size(loads)).as("loads").isEqualTo(1);
    }

    @Check(rule = Rule.SINGLE_FLIGHT)
    static void failedLoadLetsTheNextCallerTry(Trial t) throws Exception {
        Map<String, String> cache = new ConcurrentHashMap<>();
        AtomicInteger loads = new AtomicInteger();
        Supplier<Optional<String>> look = () -> Optional.ofNullable(cache.get("key"));
        List<CompletableFuture<String>> others = new ArrayList<>();
        IOException failure = new IOException("from the load");
        Throwable thrown = catchThrowable(() -> t.a().singleFlight(t.name).get(PATIENCE, look, hold -> {
            for (LockClient client : List.of(t.b(), t.c())) {
                others.add(client.singleFlight(t.name)
                        .getAsync(PATIENCE, () -> CompletableFuture.completedFuture(look.get()), next -> {
                            cache.put("key", "load " + loads.incrementAndGet());
                            return CompletableFuture.completedFuture(look.get().orElseThrow());
                        }));
            }
            t.awaitWaiters(t.name, others.size());
            throw failure;
        }));
        assertThat(thrown).isSameAs(failure);
        assertThat(List.of(Time.get(others.get(0)), Time.get(others.get(1)))).containsOnly("load 1");
    }
}
