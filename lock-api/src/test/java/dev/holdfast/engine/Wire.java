package dev.holdfast.engine;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.holdfast.LockUnavailableException;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.Request;
import dev.holdfast.spi.Request.Action;
import dev.holdfast.spi.StoreConfig;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** What a test can see and spoil between one simulated machine and one store. */
final class Wire {
    enum Call {
        OPEN,
        APPLY,
        RENEW,
        CLAIMS,
        NAMES,
        READ,
        RECORDS,
        WRITE
    }

    /** Calls that throw, and do not reach the store. */
    final Map<Call, RuntimeException> failing = new EnumMap<>(Call.class);

    /** Errors that the next such call throws. */
    final Map<Call, Error> errors = new EnumMap<>(Call.class);

    /** Nanoseconds added on the way there. */
    final Map<Call, Long> lateRequests = new EnumMap<>(Call.class);

    /** Nanoseconds added on the way back. */
    final Map<Call, Long> lateReplies = new EnumMap<>(Call.class);

    final Map<Call, Integer> calls = new EnumMap<>(Call.class);

    /** Sees each opening, and may fail it. */
    Consumer<StoreConfig> opening = config -> {};

    /** The requests that have arrived. */
    final List<Request> requests = new ArrayList<>();

    /** Answers a request in the store's place, unless it returns null. */
    Function<Request, @Nullable Outcome> instead = request -> null;

    /** Sees each request with its outcome, and may replace the outcome. */
    BiFunction<Request, Outcome, Outcome> answers = (request, outcome) -> outcome;

    /** Changes the answers to a whole batch. */
    UnaryOperator<List<Outcome>> batchAnswers = UnaryOperator.identity();

    /** Changes the answer to a claim's renewal. */
    BiFunction<Claim, Outcome, Outcome> renewal = (claim, outcome) -> outcome;

    /** The engine's ear, for notices that the test makes up. */
    LockStore.Listener listener;

    Map<String, String> clusters = Map.of();
    boolean oneSequence = true;

    LockStore.Assumptions assumptions = new LockStore.Assumptions(List.of(), Duration.ZERO);

    /** How many connections are open. */
    int open;

    static Outcome failure() {
        return new Outcome.Failed(new LockUnavailableException("refused"));
    }

    void fail(Call call) {
        failing.put(call, new IllegalStateException("broken pipe"));
    }

    /** Fails the next few requests with this action. */
    void refuse(Action action, int times) {
        AtomicInteger left = new AtomicInteger(times);
        instead = request -> request.action() == action && left.getAndDecrement() > 0 ? failure() : null;
    }

    /** Counts a call, and throws if it is to fail. */
    void begin(Call call) {
        calls.merge(call, 1, Integer::sum);
        if (errors.containsKey(call)) {
            throw errors.remove(call);
        }
        if (failing.containsKey(call)) {
            throw failing.get(call);
        }
    }

    int count(Call call) {
        return calls.getOrDefault(call, 0);
    }

    List<Request> sent(Action action) {
        return requests.stream()
                .filter(request ->
                        request.action() == action && !request.claim().name().isReserved())
                .toList();
    }

    CompletableFuture<List<Outcome>> answer(List<Request> batch, LockStore store) {
        requests.addAll(batch);
        List<Outcome> outcomes = new ArrayList<>();
        for (Request request : batch) {
            Outcome made = instead.apply(request);
            outcomes.add(
                    made != null
                            ? made
                            : answers.apply(
                                    request,
                                    store.apply(List.of(request)).join().get(0)));
        }
        return completedFuture(batchAnswers.apply(outcomes));
    }

    List<Outcome> renewed(List<Claim> claims, List<Outcome> outcomes) {
        return IntStream.range(0, claims.size())
                .mapToObj(i -> renewal.apply(claims.get(i), outcomes.get(i)))
                .toList();
    }
}
