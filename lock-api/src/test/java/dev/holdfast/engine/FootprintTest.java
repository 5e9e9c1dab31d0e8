package dev.holdfast.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.DistributedLock;
import dev.holdfast.Election;
import dev.holdfast.Hold;
import dev.holdfast.LockConfigException;
import dev.holdfast.local.Caller;
import dev.holdfast.local.LostHolds;
import dev.holdfast.recipes.BaseLock;
import dev.holdfast.spi.Request.Action;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

/** However a call ends, the client is afterwards no larger than before it. */
class FootprintTest extends TwoClientTest {
    /** The objects that the engine can reach through its own fields and through collections. */
    private static int size(Object root) {
        Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());
        visit(root, seen);
        return seen.size();
    }

    private static void visit(@Nullable Object object, Set<Object> seen) {
        if (object instanceof Map<?, ?> map) {
            visit(map.keySet(), seen);
            visit(map.values(), seen);
        } else if (object instanceof Collection<?> collection) {
            collection.forEach(element -> visit(element, seen));
        } else if (object != null && seen.add(object) && isEngines(object.getClass())) {
            for (Field field : object.getClass().getDeclaredFields()) {
                if (!field.getType().isPrimitive() && !Modifier.isStatic(field.getModifiers())) {
                    visit(read(field, object), seen);
                }
            }
        }
    }

    private static boolean isEngines(Class<?> type) {
        return type.getPackageName()
                .matches("dev\\.holdfast\\.(client|recipes|local|routing|migration|session|claim|store|runtime)");
    }

    private static @Nullable Object read(Field field, Object object) {
        try {
            field.setAccessible(true);
            return field.get(object);
        } catch (IllegalAccessException e) {
            throw new AssertionError(e);
        }
    }

    /** The first round may build what is kept once for each client. */
    private void assertLeavesNothing(Consumer<String> use) {
        List<List<Integer>> after = new ArrayList<>();
        for (String name : List.of("first", "second")) {
            use.accept(name);
            world.runFor(100 * MS);
            after.add(List.of(size(client), machine.timers));
        }
        assertThat(after.get(1)).isEqualTo(after.get(0));
    }

    private List<DistributedLock> kinds(String name) {
        return List.of(
                client.lock(name + "#0"),
                client.fairLock(name + "#0"),
                client.readWriteLock(name + "#0").read(),
                client.semaphore(name + "#0", 2),
                client.lockAll(List.of(name, name + "#0")),
                client.striped(name, 1).any());
    }

    @Test
    void holds() {
        assertLeavesNothing(name -> kinds(name).forEach(lock -> {
            own(lock).close();
            tokenOf(lock);
        }));
    }

    @Test
    void waitsThatEndWithNoHold() {
        for (int kind = 0; kind < 6; kind++) {
            int index = kind;
            assertLeavesNothing(name -> {
                DistributedLock lock = kinds(name + index).get(index);
                take(rival.lock(name + index + "#0"));
                assertThat(isFree(lock)).isFalse();
                assertThat(world.finish(lock.tryAcquireAsync(Duration.ofMillis(20))))
                        .isEmpty();
                queue(lock).cancel(false);
            });
        }
    }

    @Test
    void holdsThatAreLostAndNeverClosed() {
        assertLeavesNothing(name -> {
            int before = size(client);
            own(client.lock(name)).onLost(() -> {});
            wire.listener.gone(claimId(name, 0));
            await().pollInSameThread().atMost(MINUTE).until(() -> {
                System.gc();
                world.runFor(LEASE);
                return size(client) <= before;
            });
        });
    }

    @Test
    void lostHoldsThatAreKeptButClosedOrLongExpiredOrOfADeadThread() {
        List<Hold> kept = new ArrayList<>();
        assertLeavesNothing(name -> {
            kept.add(own(client.lock(name + "-expired").maxHold(Duration.ofSeconds(1))));
            kept.add(world.finish(
                            ((BaseLock) client.lock(name + "-dead")).start(LEASE, new Caller(new Thread(name), false)))
                    .orElseThrow());
            Hold closed = own(client.lock(name));
            kept.add(closed);
            wire.listener.gone(claimId(name, 0));
            assertThat(failureOf(closed.closeAsync())).isNotNull();
            for (int i = 0; i < 2; i++) {
                world.runFor(LostHolds.OVERRUN_NANOS / 2 + LEASE);
            }
        });
        assertThat(kept).noneMatch(Hold::isValid);
    }

    @Test
    void claimsWhoseOutcomeWasUnknown() {
        assertLeavesNothing(name -> {
            wire.refuse(Action.TRY, 1);
            assertThat(failureOf(client.lock(name).acquireAsync(Duration.ZERO))).isNotNull();
            world.runFor(LEASE + 1_000 * MS);
        });
    }

    @Test
    void readersOfANameThatStaysInUse() {
        DistributedLock read = client.readWriteLock("x").read();
        take(read);
        assertLeavesNothing(name -> {
            Thread thread = new Thread(name);
            world.finish(((BaseLock) read).start(LEASE, new Caller(thread, false)))
                    .orElseThrow()
                    .discard();
        });
    }

    @Test
    void elections() {
        assertLeavesNothing(name -> {
            Election election = client.elect(name, "me", new Election.Listener() {
                @Override
                public void elected(Hold term) {}

                @Override
                public void revoked() {}
            });
            world.finish(election.nextTerm());
            election.close();
        });
    }

    @Test
    void aLongOutage() {
        machine.cutUntil = Long.MAX_VALUE;
        assertLeavesNothing(name -> {
            world.runFor(2 * LEASE);
            assertThat(failureOf(client.lock(name).acquireAsync(Duration.ofMillis(10))))
                    .isNotNull();
        });
    }

    @Test
    void claimsThatAreRefusedBeforeTheyAreSent() {
        setControl("a", "version=2");
        world.runFor(2_200 * MS);
        assertLeavesNothing(name ->
                assertThat(failureOf(client.lock(name).acquireAsync(MINUTE))).isInstanceOf(LockConfigException.class));
    }
}
