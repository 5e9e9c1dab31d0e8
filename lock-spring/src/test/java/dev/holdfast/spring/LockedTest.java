package dev.holdfast.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Hold;
import dev.holdfast.LockLostException;
import dev.holdfast.LockTimeoutException;
import dev.holdfast.spring.Locked.Kind;
import dev.holdfast.spring.Locked.OnBusy;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.context.runner.ContextConsumer;
import org.springframework.context.ApplicationContext;

class LockedTest extends SpringCase {
    static class Orders {
        @Locked(value = "'order:' + #id", waitFor = "${orders.wait:0}")
        <T> T update(long id, Callable<T> body) throws Exception {
            return body.call();
        }

        @Locked(value = "'order:1'", waitFor = "1m")
        void patiently() {}

        @Locked(value = "'order:1'", waitFor = "1m")
        void interruptibly() throws InterruptedException {}

        @Locked(value = "'order:1'", waitFor = "0", onBusy = OnBusy.SKIP)
        boolean ifFree() {
            return true;
        }

        @Locked(value = "'order:1'", waitFor = "10ms", onBusy = OnBusy.SKIP, kind = Kind.FAIR)
        Optional<String> findIfFree() {
            return Optional.of("found");
        }

        @Locked(value = "'order:1'", kind = Kind.READ)
        boolean read(Supplier<Boolean> body) {
            return body.get();
        }

        @Locked(value = "'order:1'", kind = Kind.SEMAPHORE, permits = 2, waitFor = "0", onBusy = OnBusy.SKIP)
        boolean withPermit(Supplier<Boolean> body) {
            return body.get();
        }

        @Locked("#ids.!['order:' + #this]")
        boolean merge(List<Long> ids, Supplier<Boolean> body) {
            return body.get();
        }

        @Locked(value = "'order:1'", waitFor = "1m", maxHold = "50ms")
        void briefly(Runnable body) {
            body.run();
        }

        @Locked(value = "'order:1'", maxHold = "50ms")
        void overrun(boolean fail) throws IOException {
            Hold hold = CurrentHold.get();
            until(() -> !hold.isValid());
            if (fail) {
                throw new IOException("disk full");
            }
        }
    }

    @Test
    void holdsTheLockForTheBodyAndNoLonger() {
        with(orders -> {
            assertThat(orders.update(1, () -> isFree("order:1"))).isFalse();
            assertThat(orders.update(2, () -> isFree("order:1"))).isTrue();
            assertThat(isFree("order:1")).isTrue();
        });
    }

    @Test
    void givesEachBodyItsOwnHoldAndReenters() {
        with(orders -> {
            orders.update(1, () -> {
                Hold outer = CurrentHold.get();
                assertThat(outer.name()).isEqualTo("order:1");
                assertThat(orders.update(2, () -> CurrentHold.get().name())).isEqualTo("order:2");
                assertThat(orders.update(1, () -> CurrentHold.get().token())).isEqualTo(outer.token());
                assertThat(CurrentHold.get().name()).isEqualTo("order:1");
                return assertThat(isFree("order:1")).isFalse();
            });
            assertThatIllegalStateException().isThrownBy(CurrentHold::get).withMessageContaining("'this'");
        });
    }

    @Test
    void aNestedMethodDoesNotRunOnceTheOuterHoldOfItsNameIsLost() {
        with(orders -> {
            List<String> ran = new ArrayList<>();
            List<Runnable> nested = List.of(orders::patiently, () -> orders.briefly(() -> ran.add("nested")));
            for (Runnable call : nested) {
                assertThatThrownBy(() -> orders.briefly(() -> {
                            Hold outer = CurrentHold.get();
                            until(() -> !outer.isValid());
                            orders.merge(List.of(2L), () -> ran.add("another name"));
                            call.run();
                            ran.add("rest");
                        }))
                        .isInstanceOf(LockLostException.class);
            }
            assertThat(ran).containsExactly("another name", "another name");
            assertNoLocks();
        });
    }

    @Test
    void busyThrowsOrSkipsTheBody() {
        with(orders -> {
            Hold held = rivalTakes("order:1");
            assertThatThrownBy(() -> orders.update(1, () -> "ran")).isInstanceOf(LockTimeoutException.class);
            assertThat(orders.ifFree()).isFalse();
            assertThat(orders.findIfFree()).isEmpty();
            held.close();
            assertNoLocks();
            assertThat(orders.ifFree()).isTrue();
        });
    }

    @Test
    void waitsForAsLongAsAPropertySays() {
        application(Orders.class).withPropertyValues("orders.wait=1m").run(context -> {
            Hold held = rivalTakes("order:1");
            CompletableFuture<String> call =
                    inThread(() -> context.getBean(Orders.class).update(1, () -> "ran"));
            untilWaiters(context, 1);
            held.close();
            assertThat(call.get()).isEqualTo("ran");
        });
    }

    @Test
    void readersShareAndKeepWritersOut() {
        with(orders -> assertThat(orders.read(() -> {
                    rival.readWriteLock("order:1")
                            .read()
                            .tryAcquire()
                            .orElseThrow()
                            .close();
                    return isFree("order:1");
                }))
                .isFalse());
    }

    @Test
    void aSemaphoreAdmitsItsPermitsAndNoMore() {
        with(orders -> {
            assertThat(orders.withPermit(() -> orders.withPermit(() -> true))).isTrue();
            assertThat(orders.withPermit(() -> orders.withPermit(() -> orders.withPermit(() -> true))))
                    .isFalse();
        });
    }

    @Test
    void aCollectionLocksEveryName() {
        with(orders -> assertThat(orders.merge(List.of(2L, 1L), () -> isFree("order:1") || isFree("order:2")))
                .isFalse());
    }

    @Test
    void aLossIsThrownButNeverHidesTheBodysException() {
        with(orders -> {
            assertThatThrownBy(() -> orders.overrun(false)).isInstanceOf(LockLostException.class);
            assertThatThrownBy(() -> orders.overrun(true))
                    .isInstanceOf(IOException.class)
                    .satisfies(e -> assertThat(e.getSuppressed()).hasExactlyElementsOfTypes(LockLostException.class));
            assertNoLocks();
        });
    }

    @Test
    void anInterruptEndsTheWaitWithoutRunningTheBody() {
        with(orders -> {
            Hold held = rivalTakes("order:1");
            Thread.currentThread().interrupt();
            assertThatThrownBy(orders::interruptibly).isInstanceOf(InterruptedException.class);
            Thread.currentThread().interrupt();
            assertThatThrownBy(orders::patiently).isInstanceOf(CancellationException.class);
            assertThat(Thread.interrupted()).isTrue();
            held.close();
            assertNoLocks();
        });
    }

    @Test
    void aFutureThatTheSignatureHidesIsAnError() {
        with(orders -> assertThatIllegalStateException()
                .isThrownBy(() -> orders.<Object>update(1, CompletableFuture::new))
                .withMessageContaining("outlasts its lock"));
    }

    interface Accounts {
        @Locked("'account:' + #id")
        String nameOfLock(int id);
    }

    static class SqlAccounts implements Accounts {
        @Override
        public String nameOfLock(int renamed) {
            return CurrentHold.get().name();
        }
    }

    @Test
    void honoursAnInterfacesAnnotationWithEitherKindOfProxy() {
        ContextConsumer<ApplicationContext> locks = context ->
                assertThat(context.getBean(Accounts.class).nameOfLock(7)).isEqualTo("account:7");
        application(SqlAccounts.class).run(locks);
        application(SqlAccounts.class)
                .withPropertyValues("spring.aop.auto=false")
                .run(locks);
    }

    private void with(Use use) {
        application(Orders.class).run(context -> use.accept(context.getBean(Orders.class)));
    }

    private interface Use {
        void accept(Orders orders) throws Exception;
    }
}
