package dev.holdfast.spring;

import static java.lang.annotation.RetentionPolicy.RUNTIME;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Hold;
import dev.holdfast.LockConfigException;
import dev.holdfast.LockLostException;
import dev.holdfast.LockTimeoutException;
import java.lang.annotation.Retention;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import reactor.core.publisher.Mono;

/** A method with more than one {@link Locked} annotation takes all their locks. */
class SeveralLocksTest extends SpringCase {
    @Retention(RUNTIME)
    @Locked("'customer:' + #id")
    @interface CustomerLock {}

    @Retention(RUNTIME)
    @Locked("'stock'")
    @interface StockLock {}

    @Retention(RUNTIME)
    @CustomerLock
    @StockLock
    @interface BothLocks {}

    interface Contract {
        @StockLock
        Set<String> inherited(int id);
    }

    static class Shop implements Contract {
        private static Set<String> held() {
            return CurrentHold.get().tokens().keySet();
        }

        @CustomerLock
        @StockLock
        Set<String> twoComposed(int id) {
            return held();
        }

        @StockLock
        @Locked("'customer:' + #id")
        Set<String> composedAndDirect(int id) {
            return held();
        }

        @BothLocks
        Set<String> composedOfTwo(int id) {
            return held();
        }

        @Locked("'stock'")
        @Locked("'customer:' + #id")
        Set<String> repeated(int id) {
            return held();
        }

        @Override
        @CustomerLock
        public Set<String> inherited(int id) {
            return held();
        }

        @Locked(value = "#first", waitFor = "1m")
        @Locked(value = "#second", waitFor = "1m")
        void both(String first, String second, Runnable body) {
            body.run();
        }

        @Locked(value = "#first", waitFor = "1m")
        @Locked(value = "#second", waitFor = "1m")
        CompletableFuture<Void> bothLater(String first, String second, Runnable body) {
            return CompletableFuture.runAsync(body);
        }

        @Locked(value = "#read", kind = Locked.Kind.READ)
        @Locked("#write")
        void readAndWrite(String read, String write, Runnable body) {
            body.run();
        }

        @Locked(value = "'a'", waitFor = "0", onBusy = Locked.OnBusy.SKIP)
        @Locked(value = "'b'", waitFor = "0")
        @Locked(value = "'c'", waitFor = "0", onBusy = Locked.OnBusy.SKIP)
        boolean impatient() {
            return true;
        }

        @Locked(value = "'a'", waitFor = "0", onBusy = Locked.OnBusy.SKIP)
        @Locked(value = "'b'", waitFor = "0")
        @Locked(value = "'c'", waitFor = "0", onBusy = Locked.OnBusy.SKIP)
        Mono<Boolean> impatientMono() {
            return Mono.just(true);
        }

        @Locked(value = "#name", kind = Locked.Kind.SEMAPHORE, permits = 2)
        @Locked("'a'")
        void permitAndLock(String name) {}
    }

    private final ApplicationContextRunner application = application(Shop.class);

    @ParameterizedTest
    @ValueSource(strings = {"twoComposed", "composedAndDirect", "composedOfTwo", "repeated", "inherited"})
    void everyAnnotationTakesItsLock(String method) {
        application.run(context -> {
            assertThat(Shop.class.getDeclaredMethod(method, int.class).invoke(context.getBean(Shop.class), 7))
                    .isEqualTo(Set.of("customer:7", "stock"));
            assertNoLocks();
        });
    }

    @Test
    void callsThatNameTheSameLocksInOppositeOrdersNeitherDeadlockNorOverlap() {
        application.run(context -> {
            Shop shop = context.getBean(Shop.class);
            int[] count = {0};
            Runnable increment = () -> {
                int before = count[0];
                LockSupport.parkNanos(1_000);
                count[0] = before + 1;
            };
            IntStream.range(0, 200)
                    .mapToObj(i -> switch (i % 4) {
                        case 0 -> shop.bothLater("a", "b", increment);
                        case 1 -> shop.bothLater("b", "a", increment);
                        default ->
                            inThread(() -> {
                                shop.both(i % 4 == 2 ? "a" : "b", i % 4 == 2 ? "b" : "a", increment);
                                return null;
                            });
                    })
                    .toList()
                    .forEach(CompletableFuture::join);
            assertThat(count[0]).isEqualTo(200);
            assertNoLocks();
        });
    }

    @Test
    void eachNameHasItsOwnKindAndANameThatIsGivenTwiceHasTheStrongerOne() {
        application.run(context -> {
            Shop shop = context.getBean(Shop.class);
            shop.readAndWrite("a", "b", () -> {
                assertThat(isFree("a")).isFalse();
                assertThat(canRead("a")).isTrue();
                assertThat(canRead("b")).isFalse();
            });
            shop.readAndWrite("a", "a", () -> assertThat(canRead("a")).isFalse());
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> shop.permitAndLock("a"))
                    .withMessageContaining("only one is a semaphore");
        });
    }

    private boolean canRead(String name) {
        var hold = rival.readWriteLock(name).read().tryAcquire();
        hold.ifPresent(Hold::close);
        return hold.isPresent();
    }

    @Test
    void aBusyNameThrowsOrSkipsAsItsAnnotationSaysAndTheOthersAreReleased() {
        application.run(context -> {
            Shop shop = context.getBean(Shop.class);
            try (Hold _ = rivalTakes("b")) {
                assertThatThrownBy(shop::impatient).isInstanceOf(LockTimeoutException.class);
                assertThatThrownBy(shop.impatientMono()::block).isInstanceOf(LockTimeoutException.class);
                assertThat(isFree("a")).isTrue();
            }
            try (Hold _ = rivalTakes("c")) {
                assertThat(shop.impatient()).isFalse();
                assertThat(shop.impatientMono().block()).isNull();
            }
            assertNoLocks();
        });
    }

    @Test
    void cancellingTheWaitForALaterNameReleasesTheEarlierOne() {
        application.run(context -> {
            try (Hold _ = rivalTakes("b")) {
                CompletableFuture<Void> call = context.getBean(Shop.class).bothLater("a", "b", () -> {});
                until(() -> !isFree("a"));
                call.cancel(false);
                until(() -> isFree("a"));
            }
            assertNoLocks();
        });
    }

    @Test
    void losingAnyOfTheLocksFailsTheCall() {
        application.withPropertyValues("holdfast.lease=3s").run(context -> {
            assertThatThrownBy(() -> context.getBean(Shop.class)
                            .both(
                                    "a",
                                    "b",
                                    () -> rival.forceRelease(
                                            "b", CurrentHold.get().tokens().get("b"))))
                    .isInstanceOf(LockLostException.class);
            assertNoLocks();
        });
    }

    @Retention(RUNTIME)
    @RunOnce(name = "nightly", atLeast = "1h")
    @interface Nightly {}

    static class TwoJobs {
        @Nightly
        @RunOnce(name = "hourly", atLeast = "1m")
        void work() {}
    }

    @StockLock
    static class LockedClass {}

    @ParameterizedTest
    @ValueSource(classes = {TwoJobs.class, LockedClass.class})
    void anAnnotationThatWouldBeIgnoredStopsStartUp(Class<?> bean) {
        application(bean)
                .run(context -> assertThat(context)
                        .getFailure()
                        .isInstanceOf(LockConfigException.class)
                        .hasMessageContaining(bean.getSimpleName()));
    }
}
