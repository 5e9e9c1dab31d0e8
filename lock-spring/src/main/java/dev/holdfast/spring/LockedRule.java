package dev.holdfast.spring;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.spring.Locked.Kind;
import dev.holdfast.spring.call.Rule;
import dev.holdfast.spring.name.NameExpression;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;

/** A {@link Locked} annotation, resolved. */
record LockedRule(
        NameExpression name,
        Kind kind,
        int permits,
        Duration waitFor,
        boolean skips,
        @Nullable Duration maxHold) implements Rule {
    private static final int MAX_PERMITS = 10_000;

    static LockedRule of(Locked locked, Method method, BeanFactory beans, UnaryOperator<String> placeholders) {
        int permits = locked.permits();
        if (locked.kind() == Kind.SEMAPHORE ? permits < 1 || permits > MAX_PERMITS : permits != 0) {
            throw new IllegalArgumentException("permits is " + permits
                    + ", but kind = SEMAPHORE needs permits from 1 to " + MAX_PERMITS + ", and no other kind has any.");
        }
        return new LockedRule(
                new NameExpression(placeholders.apply(locked.value()), method, beans),
                locked.kind() == Kind.WRITE ? Kind.EXCLUSIVE : locked.kind(),
                permits,
                Rule.duration("waitFor", placeholders.apply(locked.waitFor())),
                locked.onBusy() == Locked.OnBusy.SKIP,
                locked.maxHold().isEmpty() ? null : Rule.duration("maxHold", placeholders.apply(locked.maxHold())));
    }

    @Override
    public void check(LockClient client) {
        if (maxHold != null && maxHold.isZero()) {
            throw new IllegalArgumentException("maxHold cannot be 0. Leave it out for a hold that renews.");
        }
    }

    @Override
    public boolean blocks() {
        return false;
    }

    @Override
    public Target target(LockClient client, @Nullable Object[] arguments) {
        return target(client, name.evaluate(arguments));
    }

    /** This rule, with a kind that also serves another annotation which gave the same name. */
    LockedRule covering(LockedRule other, String lockName) {
        if (permits != other.permits) {
            throw new IllegalArgumentException("Two @Locked annotations on one method give the name " + lockName
                    + ", but only one is a semaphore, or their permits differ. Give them different names.");
        }
        Kind stronger = kind == Kind.READ || other.kind == Kind.FAIR ? other.kind : kind;
        return new LockedRule(name, stronger, permits, waitFor, skips, maxHold);
    }

    Target target(LockClient client, List<String> names) {
        DistributedLock lock =
                maxHold == null ? lock(client, names) : lock(client, names).maxHold(maxHold);
        return new Target() {
            @Override
            public Object identity() {
                return Arrays.asList(names, kind, permits, maxHold);
            }

            @Override
            public boolean skips() {
                return skips;
            }

            @Override
            public @Nullable Hold take(Duration wait) throws InterruptedException {
                return skips ? lock.tryAcquire(wait).orElse(null) : lock.acquire(wait);
            }

            @Override
            public CompletableFuture<Hold> takeAsync(Duration wait) {
                return lock.acquireAsync(wait);
            }
        };
    }

    private DistributedLock lock(LockClient client, List<String> names) {
        if (names.size() != 1) {
            if (kind != Kind.EXCLUSIVE) {
                throw new IllegalArgumentException(
                        "A @Locked of kind " + kind + " takes one name, but its expression gave " + names.size());
            }
            return client.lockAll(names);
        }
        String only = names.get(0);
        return switch (kind) {
            case EXCLUSIVE, WRITE -> client.lock(only);
            case FAIR -> client.fairLock(only);
            case READ -> client.readWriteLock(only).read();
            case SEMAPHORE -> client.semaphore(only, permits);
        };
    }
}
