package dev.holdfast.spring;

import static java.time.Duration.ZERO;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.holdfast.LockClient;
import java.time.Duration;
import java.util.Optional;
import java.util.UUID;
import net.javacrumbs.shedlock.core.ExtensibleLockProvider;
import net.javacrumbs.shedlock.core.SimpleLock;
import net.javacrumbs.shedlock.test.support.AbstractExtensibleLockProviderIntegrationTest;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The suite that ShedLock publishes for providers. A second client, standing for another node, judges each result. */
class ShedLockContractTest extends AbstractExtensibleLockProviderIntegrationTest {
    private static final Duration HOUR = Duration.ofHours(1);
    private static final Duration MOMENT = Duration.ofMillis(2);

    private final String url = "mem:" + UUID.randomUUID() + "?close-wait=0&lease=3s";
    private final LockClient client = LockClient.connect(url);
    private final LockClient rival = LockClient.connect(url);

    @AfterEach
    void close() {
        client.close();
        rival.close();
    }

    @Override
    protected ExtensibleLockProvider getLockProvider() {
        return new HoldfastLockProvider(client);
    }

    @Override
    protected void assertUnlocked(String name) {
        assertThat(rivalRuns(name)).as("another node can run the job").isTrue();
    }

    @Override
    protected void assertLocked(String name) {
        assertThat(rivalRuns(name)).as("another node can run the job").isFalse();
    }

    /** Holdfast differs here: {@code lockAtMostFor} does not take the lock from a job that still runs. */
    @Test
    @Override
    public void shouldTimeout() {
        SimpleLock lock = lock(MOMENT, ZERO);
        sleepFor(MOMENT.multipliedBy(50));
        assertLocked(LOCK_NAME1);
        lock.unlock();
        assertUnlocked(LOCK_NAME1);
    }

    /** Holdfast differs here: a job that runs past {@code lockAtMostFor} still has its lock, and can extend it. */
    @Test
    @Override
    public void shouldNotBeAbleToExtendExpiredLock() {
        SimpleLock lock = lock(MOMENT, ZERO);
        sleepFor(MOMENT.multipliedBy(50));
        SimpleLock extended = lock.extend(HOUR, ZERO).orElseThrow();
        assertLocked(LOCK_NAME1);
        extended.unlock();
        assertUnlocked(LOCK_NAME1);
    }

    @Test
    void anExtendedPeriodOutlivesTheNodeThatSetIt() {
        lock(HOUR, ZERO).extend(HOUR, HOUR).orElseThrow().unlock();
        client.close();
        assertThat(rival.inspect(LOCK_NAME1)).isEmpty();
        assertLocked(LOCK_NAME1);
    }

    @Test
    void anExtensionCanShortenThePeriod() {
        lock(HOUR, HOUR).extend(HOUR, ZERO).orElseThrow().unlock();
        assertUnlocked(LOCK_NAME1);
    }

    @Test
    void aLostLockIsNotExtendedAndSetsNoPeriod() {
        SimpleLock lock = lock(HOUR, ZERO);
        long token =
                rival.inspect(LOCK_NAME1).orElseThrow().holders().getFirst().token();
        assertThat(rival.forceRelease(LOCK_NAME1, token)).isTrue();
        assertThat(lock.extend(HOUR, HOUR)).isEmpty();
        assertUnlocked(LOCK_NAME1);
    }

    @Test
    void aSecondUnlockThrows() {
        SimpleLock lock = lock(HOUR, ZERO);
        lock.unlock();
        assertThatIllegalStateException().isThrownBy(lock::unlock);
    }

    private SimpleLock lock(Duration atMost, Duration atLeast) {
        return getLockProvider().lock(lockConfig(LOCK_NAME1, atMost, atLeast)).orElseThrow();
    }

    private boolean rivalRuns(String name) {
        Optional<SimpleLock> lock = new HoldfastLockProvider(rival).lock(lockConfig(name));
        lock.ifPresent(SimpleLock::unlock);
        return lock.isPresent();
    }
}
