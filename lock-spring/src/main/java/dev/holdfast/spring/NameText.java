package dev.holdfast.spring;

import java.util.Calendar;
import java.util.Collection;
import java.util.Date;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/** Turns a value into part of a lock's name, and refuses one that would give every caller the same or its own lock. */
final class NameText {
    /** The types whose text depends on the order of iteration, or on the JVM's time zone. */
    private static final Set<Class<?>> LOCAL_TEXT = Set.of(Collection.class, Map.class, Date.class, Calendar.class);

    private static final ClassValue<Boolean> HAS_TEXT = new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
            return LOCAL_TEXT.stream().noneMatch(local -> local.isAssignableFrom(type))
                    && ClassUtils.getMethod(type, "toString").getDeclaringClass() != Object.class;
        }
    };

    private NameText() {}

    static String of(@Nullable Object value) {
        if (value == null) {
            throw new IllegalArgumentException("A value in the lock's name is null");
        }
        if (value instanceof Optional<?> optional) {
            return of(optional.orElse(null));
        }
        if (!HAS_TEXT.get(value.getClass())) {
            throw new IllegalArgumentException("A " + value.getClass().getTypeName()
                    + " has no text that is the same on every node. Name the lock by one value, such as its id.");
        }
        String text = value instanceof Enum<?> constant ? constant.name() : value.toString();
        if (text == null || text.isEmpty()) {
            throw new IllegalArgumentException("A value in the lock's name is empty");
        }
        return text;
    }
}
