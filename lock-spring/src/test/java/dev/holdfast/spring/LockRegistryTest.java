package dev.holdfast.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.holdfast.LockClient;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Lock;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.event.EventListener;
import org.springframework.integration.leader.DefaultCandidate;
import org.springframework.integration.leader.event.OnRevokedEvent;
import org.springframework.integration.support.leader.LockRegistryLeaderInitiator;
import org.springframework.integration.support.locks.DistributedLock;
import org.springframework.integration.support.locks.LockRegistry;

class LockRegistryTest extends SpringCase {
    static class Node {
        final AtomicInteger revoked = new AtomicInteger();

        @Bean
        HoldfastLockRegistry lockRegistry(LockClient client) {
            return new HoldfastLockRegistry(client, "role:");
        }

        @Bean
        LockRegistryLeaderInitiator initiator(LockRegistry<DistributedLock> registry) {
            LockRegistryLeaderInitiator initiator =
                    new LockRegistryLeaderInitiator(registry, new DefaultCandidate("node", "leader"));
            initiator.setHeartBeatMillis(50);
            return initiator;
        }

        @EventListener(OnRevokedEvent.class)
        void onRevoked() {
            revoked.incrementAndGet();
        }
    }

    private final ApplicationContextRunner node = application(Node.class).withPropertyValues("holdfast.lease=3s");

    @Test
    void oneNodeLeadsAndTheOtherTakesOverWhenItStops() {
        node.run(first -> {
            until(() -> leads(first));
            node.run(second -> {
                untilWaiters(second, 1);
                assertThat(leads(second)).isFalse();
                first.close();
                until(() -> leads(second));
            });
        });
        assertNoLocks();
    }

    @Test
    void aLeaderWhoseLockIsLostIsRevokedAndStandsAgain() {
        node.run(context -> {
            until(() -> leads(context));
            long term = term();
            rival.forceRelease("role:leader", term);
            until(() -> context.getBean(Node.class).revoked.get() == 1 && leads(context));
            assertThat(term()).isGreaterThan(term);
        });
    }

    @Test
    void locksOfOneKeyAreInterchangeable() {
        try (LockClient client = LockClient.connect(url)) {
            HoldfastLockRegistry registry = new HoldfastLockRegistry(client);
            Lock first = registry.obtain(42);
            assertThat(first.tryLock()).isTrue();
            registry.expireUnusedOlderThan(0);
            assertThat(isFree("42")).isFalse();
            registry.obtain("42").unlock();
            assertThat(isFree("42")).isTrue();
            assertThatIllegalArgumentException().isThrownBy(() -> registry.obtain(new Object()));
        }
    }

    private long term() {
        return rival.inspect("role:leader").orElseThrow().holders().get(0).token();
    }

    private static boolean leads(ApplicationContext context) {
        return context.getBean(LockRegistryLeaderInitiator.class).getContext().isLeader();
    }
}
