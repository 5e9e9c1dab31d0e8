package dev.holdfast.micrometer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockLostException;
import dev.holdfast.LockTimeoutException;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationHandler;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.tracing.handler.DefaultTracingObservationHandler;
import io.micrometer.tracing.test.simple.SimpleSpan;
import io.micrometer.tracing.test.simple.SimpleTracer;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class LockSpansTest {
    private static final Duration PATIENCE = Duration.ofSeconds(60);

    private final SimpleTracer tracer = new SimpleTracer();
    private final ObservationRegistry registry = ObservationRegistry.create();
    private final LockClient plain = LockClient.connect("mem:" + UUID.randomUUID());
    private final LockClient client = LockSpans.observe(plain, registry);

    @BeforeEach
    void trace() {
        registry.observationConfig().observationHandler(new DefaultTracingObservationHandler(tracer));
    }

    @AfterEach
    void closeClient() {
        client.close();
    }

    @Test
    void aWaitAndAHoldAreChildrenOfTheCallersSpanAlsoWhenAsynchronous() throws Exception {
        long token = Observation.createNotStarted("request", registry).observeChecked(() -> {
            client.readWriteLock("order:1")
                    .read()
                    .acquireAsync(PATIENCE)
                    .get()
                    .closeAsync()
                    .get();
            client.semaphore("order:2", 2)
                    .callAsync(PATIENCE, CompletableFuture::completedFuture)
                    .get();
            return client.fairLock("order:3").call(PATIENCE, Hold::token);
        });
        List<SimpleSpan> spans = List.copyOf(tracer.getSpans());
        assertThat(spans.subList(1, spans.size()))
                .allSatisfy(span ->
                        assertThat(span.getParentId()).isEqualTo(spans.get(0).getSpanId()));
        assertThat(spans.get(6).getTags()).containsEntry("lock.token", Long.toString(token));
        expect(
                "lock wait order:1 read acquired",
                "lock hold order:1 read released",
                "lock wait order:2 semaphore acquired",
                "lock hold order:2 semaphore released",
                "lock wait order:3 fair acquired",
                "lock hold order:3 fair released");
    }

    @Test
    void busyIsAnOutcomeAndNotAnError() throws Exception {
        Hold held = plain.lock("a").acquireAsync(PATIENCE).get();
        assertThat(client.lock("a").tryAcquire()).isEmpty();
        assertThat(client.lock("a").tryAcquireAsync(Duration.ZERO).get()).isEmpty();
        assertThatThrownBy(() -> client.lockAll(List.of("b", "a")).acquire(Duration.ZERO))
                .isInstanceOf(LockTimeoutException.class);
        held.close();
        expect("lock wait a exclusive busy", "lock wait a exclusive busy", "lock wait a exclusive busy");
        assertThat(tracer.getSpans())
                .allSatisfy(span -> assertThat(span.getError()).isNull());
    }

    @Test
    void cancellingStillWithdrawsTheClaim() throws Exception {
        Hold held = plain.lock("a").acquire(PATIENCE);
        client.lock("a").acquireAsync(PATIENCE).cancel(false);
        client.lock("a").callAsync(PATIENCE, CompletableFuture::completedFuture).cancel(false);
        held.close();
        await().atMost(PATIENCE).until(() -> plain.inspect("a").isEmpty());
        expect("lock wait a exclusive cancelled", "lock wait a exclusive cancelled");
    }

    @Test
    void aHoldThatNobodyComesForIsStillClosed() throws Exception {
        try (LockClient brief = LockClient.connect("mem:" + UUID.randomUUID() + "?lease=3s")) {
            Hold held = brief.lock("a").acquireAsync(PATIENCE).get();
            CompletableFuture<Hold> left =
                    LockSpans.observe(brief, registry).lock("a").acquireAsync(PATIENCE);
            assertThatThrownBy(() -> left.get(1, TimeUnit.MILLISECONDS)).isInstanceOf(TimeoutException.class);
            held.close();

            expect("lock wait a exclusive acquired", "lock hold a exclusive released");
            assertThat(brief.inspect("a")).isEmpty();
            assertThatThrownBy(left::join).hasCauseInstanceOf(LockLostException.class);
        }
    }

    @Test
    void endingAChainStillWithdrawsItsWait() throws Exception {
        Hold held = plain.lock("a").acquire(PATIENCE);
        CompletableFuture<String> timedOut = chain();
        CompletableFuture<String> cancelled = chain();
        CompletableFuture<Boolean> defaulted =
                client.lock("a").tryAcquireAsync(PATIENCE).thenApply(Optional::isPresent);
        timedOut.completeExceptionally(new TimeoutException());
        cancelled.cancel(false);
        defaulted.complete(false);

        assertThat(plain.status().get(0).waiters()).isZero();
        assertThatThrownBy(timedOut::join).hasCauseInstanceOf(TimeoutException.class);
        assertThat(cancelled).isCancelled();
        assertThat(defaulted).isCompletedWithValue(false);
        held.close();
        await().atMost(PATIENCE).until(() -> plain.inspect("a").isEmpty());
        String span = "lock wait a exclusive cancelled";
        expect(span, span, span);
    }

    private CompletableFuture<String> chain() {
        return client.lock("a")
                .acquireAsync(PATIENCE)
                .thenCompose(Hold::closeAsync)
                .thenApply(closed -> "ran");
    }

    @Test
    void endingAChainAfterTheGrantLeavesTheHoldToItsStage() throws Exception {
        CompletableFuture<Hold> acquired = client.lock("a").acquireAsync(PATIENCE);
        CompletableFuture<String> chain = acquired.thenCompose(hold -> new CompletableFuture<>());
        try (Hold hold = acquired.get()) {
            assertThat(chain.cancel(false)).isTrue();
            assertThat(hold.isValid()).isTrue();
        }
    }

    @Test
    void aCallThatOverrunsItsFixedLeaseStillCannotTakeTheLockAgain() {
        DistributedLock brief = client.lock("a").maxHold(Duration.ofNanos(1));
        assertThatThrownBy(() -> brief.call(PATIENCE, hold -> brief.tryAcquire()))
                .hasMessageContaining("Close that hold");
    }

    @Test
    void aLossEndsTheHoldsSpanWithAnError() throws Exception {
        Hold hold = client.lock("a").maxHold(Duration.ofMillis(20)).acquire(PATIENCE);
        expect("lock wait a exclusive acquired", "lock hold a exclusive lost");
        assertThat(tracer.lastSpan().getError()).isInstanceOf(LockLostException.class);
        assertThatThrownBy(hold::close).isInstanceOf(LockLostException.class);
    }

    @Test
    void aHandlerThatThrowsNeverHarmsLocking() throws Exception {
        registry.observationConfig().observationHandler(new ObservationHandler<>() {
            @Override
            public boolean supportsContext(Observation.Context context) {
                return true;
            }

            @Override
            public void onStart(Observation.Context context) {
                if (context.getName().endsWith("hold")) {
                    throw new NoClassDefFoundError("a handler that lacks its library");
                }
            }

            @Override
            public void onStop(Observation.Context context) {
                throw new IllegalStateException("a broken handler");
            }
        });
        assertThat(client.lock("a").call(PATIENCE, Hold::isValid)).isTrue();
        assertThat(plain.inspect("a")).isEmpty();
    }

    @Test
    void theClientsOwnErrorsPassThrough() {
        assertThatIllegalArgumentException().isThrownBy(() -> client.lock(""));
    }

    private void expect(String... lines) {
        await().atMost(PATIENCE)
                .ignoreExceptions()
                .untilAsserted(() -> assertThat(tracer.getSpans())
                        .filteredOn(span -> !"request".equals(span.getName()))
                        .map(span -> String.join(
                                " ",
                                span.getName(),
                                span.getTags().get("lock.name"),
                                span.getTags().get("kind"),
                                span.getTags().get("outcome")))
                        .containsExactly(lines));
    }
}
