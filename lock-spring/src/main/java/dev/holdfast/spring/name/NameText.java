package dev.holdfast.spring.name;

import dev.holdfast.spring.jpa.ThreadSessions;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Calendar;
import java.util.Collection;
import java.util.Collections;
import java.util.Date;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import org.springframework.util.ObjectUtils;
import org.springframework.util.ReflectionUtils;

/** Turns a value into part of a lock's name, and refuses one that would give every caller the same or its own lock. */
public final class NameText {
    /** Bounds the search where a key refers to a large graph of objects that its text does not show. */
    private static final int MAX_PARTS = 1_000;

    private static final ClassValue<Boolean> HAS_TEXT = new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
            return ClassUtils.getMethod(type, "toString").getDeclaringClass() != Object.class;
        }
    };

    /** The fields that a {@code toString} may show. The JDK's are closed to reflection, and hold no surprises. */
    private static final ClassValue<List<Field>> FIELDS = new ClassValue<>() {
        @Override
        protected List<Field> computeValue(Class<?> type) {
            List<Field> fields = new ArrayList<>();
            ReflectionUtils.doWithFields(
                    type,
                    fields::add,
                    field -> !Modifier.isStatic(field.getModifiers())
                            && !field.getType().isPrimitive()
                            && !field.getName().contains("$")
                            && field.trySetAccessible());
            return List.copyOf(fields);
        }
    };

    private NameText() {}

    public static String of(@Nullable Object value) {
        if (value == null) {
            throw new IllegalArgumentException("A value in the lock's name is null");
        }
        if (value instanceof Optional<?> optional) {
            return of(optional.orElse(null));
        }
        if (value instanceof Collection || value instanceof Map) {
            throw unstable(value);
        }
        String text = value instanceof Enum<?> constant ? constant.name() : stableText(value);
        if (text == null || text.isEmpty()) {
            throw new IllegalArgumentException("A value in the lock's name is empty");
        }
        return text;
    }

    /**
     * The value's own text, unless that shows something which differs between equal values or between nodes. So a record
     * with a {@code byte[]} is refused, and one whose own {@code toString} spells the bytes out is not.
     */
    static String stableText(Object value) {
        String text = value.toString();
        if (text != null && !(value instanceof String || value instanceof Long || value instanceof Integer)) {
            check(value, text);
        }
        return text;
    }

    /** Looks at the key and at what it refers to, the nearest first. */
    private static void check(Object key, String text) {
        Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());
        Queue<Object> next = new ArrayDeque<>(List.of(key));
        for (Object part = next.poll(); part != null; part = next.poll()) {
            if (part instanceof Enum || ThreadSessions.isUnloaded(part) || !seen.add(part)) {
                continue;
            }
            boolean ownText = HAS_TEXT.get(part.getClass());
            if (text.contains("@" + ObjectUtils.getIdentityHexString(part))
                    || ((!ownText || hasLocalText(part)) && text.contains(part.toString()))) {
                throw unstable(part);
            }
            if (ownText || part instanceof Object[]) {
                partsOf(part)
                        .filter(Objects::nonNull)
                        .limit(Math.max(0, MAX_PARTS - seen.size() - next.size()))
                        .forEach(next::add);
            }
        }
    }

    /** Whether the text depends on the order of iteration, or on the JVM's time zone. */
    private static boolean hasLocalText(Object value) {
        return switch (value) {
            case SortedSet<?> _, EnumSet<?> _, SortedMap<?, ?> _, EnumMap<?, ?> _ -> false;
            case Set<?> _, Map<?, ?> _, Date _, Calendar _ -> true;
            default -> false;
        };
    }

    private static Stream<?> partsOf(Object value) {
        return switch (value) {
            case Object[] array -> Arrays.stream(array);
            case Optional<?> optional -> optional.stream();
            case AtomicReference<?> reference -> Stream.of(reference.get());
            case Map.Entry<?, ?> entry -> Stream.of(entry.getKey(), entry.getValue());
            case Map<?, ?> map -> map.entrySet().stream();
            case Collection<?> collection -> collection.stream();
            default -> FIELDS.get(value.getClass()).stream().map(field -> ReflectionUtils.getField(field, value));
        };
    }

    private static IllegalArgumentException unstable(Object value) {
        return new IllegalArgumentException("A " + value.getClass().getTypeName()
                + " has no text that is the same on every node. Name the lock by one value, such as its id.");
    }
}
