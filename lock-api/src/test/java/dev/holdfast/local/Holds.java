package dev.holdfast.local;

import dev.holdfast.Hold;
import java.lang.reflect.Field;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Does to a hold what a test cannot time from outside. */
public final class Holds {
    private Holds() {}

    private static <T> T field(String name, Class<T> type, Object of) {
        try {
            Field field = of.getClass().getDeclaredField(name);
            field.setAccessible(true);
            return type.cast(field.get(of));
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(e.getMessage(), e);
        }
    }

    /** Loses the hold's part with this name, as when the store reports that its claim is gone. */
    public static void lose(Hold hold, String name) {
        List<?> parts = hold instanceof HoldHandle ? List.of(hold) : field("parts", List.class, hold);
        for (Object part : parts) {
            HoldState state = field("state", HoldState.class, part);
            if (state.spec().name().text().equals(name)) {
                state.context().loop().call(() -> {
                    field("holds", OpenHolds.class, state).lose(state, "the test says so", OpenHolds.Linger.NOT);
                    return true;
                });
            }
        }
    }

    /** Re-enters a hold that was looked up earlier. */
    public static @Nullable OpenHold enter(Hold hold) {
        return field("state", HoldState.class, hold).enter(true);
    }
}
