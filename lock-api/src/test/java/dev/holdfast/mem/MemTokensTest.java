package dev.holdfast.mem;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import java.time.Duration;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;

class MemTokensTest {
    /** A new space has nothing of an earlier one, just as a new JVM has not. */
    private static long lastToken(String space, int cycles) throws InterruptedException {
        try (LockClient client = LockClient.builder().url("mem:" + space).build()) {
            long token = 0;
            for (int i = 0; i < cycles; i++) {
                token = client.lock("x").call(Duration.ZERO, Hold::token);
            }
            return token;
        }
    }

    @Test
    void tokensRiseFromOneRunToTheNext() throws InterruptedException {
        long first = lastToken("first-run", 50_000);
        long ended = System.currentTimeMillis();
        Awaitility.await().until(() -> System.currentTimeMillis() > ended);

        assertThat(lastToken("second-run", 1)).isGreaterThan(first).isLessThan(1L << 53);
    }
}
