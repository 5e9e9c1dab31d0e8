package dev.holdfast.spring.call;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockTimeoutException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.convert.DurationStyle;

/** What the annotations of one type on one method ask for. Making one throws {@link IllegalArgumentException} for a mistake. */
public interface Rule {
    /** The lock for a call with these arguments. It does no I/O. */
    Target target(LockClient client, @Nullable Object[] arguments);

    /** Lets the client refuse the attributes now, as it would at each call. It does no I/O. */
    void check(LockClient client);

    /** The longest wait. */
    Duration waitFor();

    /** Whether busy can leave the body out, instead of throwing. */
    boolean skips();

    /** Whether even {@link Target#takeAsync} blocks. */
    boolean blocks();

    /** A lock that a call needs. Calls in one transaction whose identities are equal may use one hold in turn. */
    interface Target {
        Object identity();

        /** Whether a {@link LockTimeoutException} from {@link #takeAsync} means that the body is skipped. */
        boolean skips();

        /** Whether this failure of {@link #takeAsync} means that the body is skipped. */
        default boolean isSkip(Throwable failure) {
            return skips() && AsyncCall.causeOf(failure) instanceof LockTimeoutException;
        }

        /** Takes a hold for this thread. Null means that the body is skipped. */
        @Nullable
        Hold take(Duration wait) throws InterruptedException;

        /** Takes a hold of no thread. Busy is null or a failure. Completing the future withdraws the claim. */
        CompletableFuture<? extends @Nullable Hold> takeAsync(Duration wait);
    }

    static Duration duration(String attribute, String text) {
        String value = text.strip();
        if (value.matches("\\d+") && !value.equals("0")) {
            throw new IllegalArgumentException(attribute + " = \"" + value + "\" needs a unit, such as ms or s.");
        }
        Duration duration;
        try {
            duration = DurationStyle.detectAndParse(value);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    attribute + " = \"" + value + "\" is not a duration, such as 10s, 500ms or PT10S.", e);
        }
        if (duration.isNegative()) {
            throw new IllegalArgumentException(attribute + " = \"" + value + "\" cannot be negative.");
        }
        return duration;
    }
}
