package dev.holdfast.spring.jpa;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.hibernate.collection.spi.PersistentCollection;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.persister.collection.CollectionPersister;
import org.hibernate.type.CollectionType;
import org.hibernate.type.ComponentType;
import org.hibernate.type.Type;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ObjectUtils;

/**
 * A collection of a {@link TrackedEntity}. One that was never loaded needs no update: it is read at its first use.
 *
 * @param loaded the collection that Hibernate gave the entity
 * @param replaced whether the application has since given the entity another one
 * @param stored the same collection in the second session, or null if its owner's row is gone
 */
record TrackedCollection(
        SessionImplementor session,
        CollectionPersister persister,
        Type elementType,
        PersistentCollection<?> loaded,
        boolean replaced,
        @Nullable PersistentCollection<?> stored) {

    /** Adds the collections that an attribute is, or that its embeddable has, to {@code found}. */
    @SuppressWarnings("ReferenceEquality") // An equal collection that is another object has replaced the loaded one.
    static void findIn(
            Type type,
            @Nullable Object loaded,
            @Nullable Object current,
            @Nullable Object stored,
            SessionImplementor session,
            SessionImplementor reader,
            List<TrackedCollection> found) {
        if (type instanceof ComponentType embeddable
                && embeddable.getReturnedClass().isInstance(loaded)) {
            for (int i = 0; i < embeddable.getSubtypes().length; i++) {
                findIn(
                        embeddable.getSubtypes()[i],
                        embeddable.getPropertyValues(loaded)[i],
                        embeddable.getPropertyValues(current)[i],
                        embeddable.getPropertyValues(stored)[i],
                        session,
                        reader,
                        found);
            }
        } else if (type instanceof CollectionType role) {
            PersistentCollection<?> own = wrapper(loaded, session);
            if (own != null) {
                CollectionPersister persister =
                        session.getFactory().getMappingMetamodel().getCollectionDescriptor(role.getRole());
                found.add(new TrackedCollection(
                        session,
                        persister,
                        role.getElementType(session.getFactory()),
                        own,
                        wrapper(current, session) != own,
                        wrapper(stored, reader)));
            }
        }
    }

    private static @Nullable PersistentCollection<?> wrapper(@Nullable Object value, SessionImplementor session) {
        return switch (value) {
            case null -> null;
            case PersistentCollection<?> collection -> collection;
            default -> session.getPersistenceContext().getCollectionHolder(value);
        };
    }

    boolean isModified() {
        return replaced
                || loaded.isDirty()
                || (loaded.wasInitialized() && !counts(snapshot()).equals(counts(loaded.getValue())));
    }

    /** Whether both the application and the database have changed it. */
    boolean conflicts() {
        if (stored == null || !loaded.wasInitialized() || !isModified()) {
            return false;
        }
        Map<Object, Long> before = counts(snapshot());
        Map<Object, Long> now = counts(stored.getValue());
        if (persister.isInverse()) {
            // The application saves such an element by itself, and may have done so before it added it here.
            Set<Object> current = counts(loaded.getValue()).keySet();
            Set<Object> untouched = new HashSet<>(before.keySet());
            untouched.retainAll(current);
            return !now.keySet().containsAll(untouched)
                    || !now.keySet().stream().allMatch(row -> before.containsKey(row) || current.contains(row));
        }
        return !before.equals(now);
    }

    /** An array cannot change its length, and a bag's own row ids cannot be set from outside. */
    boolean canBeUpdated() {
        return !(persister.isArray() || persister.getAttributeMapping().getIdentifierDescriptor() != null)
                || !isStale();
    }

    private boolean isStale() {
        if (stored == null || !loaded.wasInitialized() || isModified()) {
            return false;
        }
        return (persister.hasOrdering() || persister.hasManyToManyOrdering())
                ? !rows(loaded.getValue()).equals(rows(stored.getValue()))
                : !counts(loaded.getValue()).equals(counts(stored.getValue()));
    }

    /** Gives the same collection object the stored elements, as if it had just been loaded. False if it has them. */
    @SuppressWarnings("unchecked") // Both collections have the same mapping.
    boolean update() {
        if (stored == null || !isStale()) {
            return false;
        }
        if (stored instanceof Map<?, ?> entries) {
            Map<@Nullable Object, @Nullable Object> map = (Map<@Nullable Object, @Nullable Object>) loaded;
            Map<Object, List<@Nullable Object>> own = byFingerprint(map.values());
            map.clear();
            entries.forEach((key, value) -> map.put(Adoption.of(keyType(), key, null, session), element(value, own)));
        } else {
            Collection<@Nullable Object> elements = (Collection<@Nullable Object>) loaded;
            Map<Object, List<@Nullable Object>> own = byFingerprint(elements);
            elements.clear();
            ((Collection<?>) stored).forEach(element -> elements.add(element(element, own)));
        }
        session.getPersistenceContext().getCollectionEntry(loaded).postInitialize(loaded, session);
        loaded.clearDirty();
        return true;
    }

    private Map<Object, List<@Nullable Object>> byFingerprint(Collection<?> elements) {
        Map<Object, List<@Nullable Object>> grouped = new HashMap<>();
        for (Object element : elements) {
            grouped.computeIfAbsent(Fingerprint.of(elementType, element, session), key -> new ArrayList<>())
                    .add(element);
        }
        return grouped;
    }

    /** An element that has not changed stays the same object, since the caller may have kept it. */
    private @Nullable Object element(@Nullable Object storedElement, Map<Object, List<@Nullable Object>> own) {
        List<@Nullable Object> same = own.get(Fingerprint.of(elementType, storedElement, session));
        return same == null || same.isEmpty()
                ? Adoption.of(elementType, storedElement, null, session)
                : same.removeFirst();
    }

    @SuppressWarnings("removal") // Hibernate 7 gives attributes as Types, and has no other way to get a key's.
    private Type keyType() {
        return persister.getIndexType();
    }

    /** Hibernate keeps no snapshot of a read-only collection. */
    private Object snapshot() {
        Object snapshot = loaded.getStoredSnapshot();
        return snapshot == null ? loaded.getValue() : snapshot;
    }

    private Map<Object, Long> counts(Object contents) {
        return rows(contents).stream()
                .collect(Collectors.groupingBy(Function.identity(), HashMap::new, Collectors.counting()));
    }

    /** A fingerprint of each element, with its key or stored position. A set's snapshot is a map of its elements. */
    private List<Object> rows(Object contents) {
        List<Object> rows = new ArrayList<>();
        if (contents instanceof Map<?, ?> map && persister.hasIndex()) {
            map.forEach((key, value) -> rows.add(
                    List.of(Fingerprint.of(keyType(), key, session), Fingerprint.of(elementType, value, session))));
            return rows;
        }
        Collection<?> elements = switch (contents) {
            case Map<?, ?> map -> map.values();
            case Collection<?> collection -> collection;
            default -> Arrays.asList(ObjectUtils.toObjectArray(contents));
        };
        for (Object element : elements) {
            rows.add(List.of(persister.hasIndex() ? rows.size() : 0, Fingerprint.of(elementType, element, session)));
        }
        return rows;
    }
}
