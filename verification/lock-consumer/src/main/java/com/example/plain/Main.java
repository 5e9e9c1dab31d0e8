package com.example.plain;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import java.time.Duration;

/** Takes a lock at each URL, and says what a second client finds. It has no annotations, so it needs no JSpecify. */
public final class Main {
    private Main() {}

    public static void main(String[] urls) throws InterruptedException {
        for (String url : urls) {
            try (LockClient locks = connect(url);
                    LockClient rival = connect(url);
                    Hold hold = locks.lock("order").acquire(Duration.ofMinutes(1))) {
                boolean busy = rival.lock("order").tryAcquire().isEmpty();
                System.out.println("valid=" + hold.isValid() + " busy=" + busy);
            }
        }
        System.out.println("module=" + LockClient.class.getModule().getName());
    }

    private static LockClient connect(String url) {
        return LockClient.builder().url(url).set("holdfast.timeout", "30s").build();
    }
}
