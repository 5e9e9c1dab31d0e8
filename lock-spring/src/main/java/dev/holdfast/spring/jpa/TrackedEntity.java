package dev.holdfast.spring.jpa;

import static org.hibernate.bytecode.enhance.spi.LazyPropertyInitializer.UNFETCHED_PROPERTY;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.hibernate.Hibernate;
import org.hibernate.LockMode;
import org.hibernate.engine.spi.EntityEntry;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.engine.spi.Status;
import org.hibernate.event.spi.EventType;
import org.hibernate.event.spi.PostLoadEvent;
import org.hibernate.event.spi.PostLoadEventListener;
import org.hibernate.persister.entity.EntityPersister;
import org.hibernate.type.Type;
import org.jspecify.annotations.Nullable;
import org.springframework.orm.ObjectOptimisticLockingFailureException;

/**
 * A managed entity in three states: as it was <i>loaded</i>, as it <i>currently</i> is in memory, and as it is now
 * <i>stored</i>.
 *
 * <pre>
 *                    row as loaded    row changed    row deleted
 *   not modified     left alone       updated        detached
 *   modified         left alone       conflict       conflict
 * </pre>
 */
final class TrackedEntity {
    private final SessionImplementor session;
    private final Object entity;
    private final EntityEntry entry;
    private final EntityPersister persister;
    private final Type[] types;
    private final @Nullable Object[] loaded;
    private final @Nullable Object @Nullable [] stored;
    private final List<TrackedCollection> collections = new ArrayList<>();
    private final List<Integer> changed;
    private final boolean modified;
    private boolean updated;

    /** The copy is the one that {@code reader} found, or null if the row is gone. */
    TrackedEntity(SessionImplementor session, Object entity, SessionImplementor reader, @Nullable Object copy) {
        this.session = session;
        this.entity = entity;
        this.entry = session.getPersistenceContext().getEntry(entity);
        this.persister = entry.getPersister();
        this.types = persister.getPropertyTypes();
        this.loaded = loadedState(session, entity);
        this.stored = copy == null ? null : storedState(reader, Hibernate.unproxy(copy));
        @Nullable Object[] current = persister.getValues(entity);
        for (int i = 0; i < types.length; i++) {
            TrackedCollection.findIn(
                    types[i], loaded[i], current[i], stored == null ? null : stored[i], session, reader, collections);
        }
        this.changed = stored == null || isRowLocked(entry) ? List.of() : differences(loaded, stored);
        this.modified = entry.getStatus() == Status.DELETED
                || !differences(loaded, current).isEmpty()
                || collections.stream().anyMatch(TrackedCollection::isModified);
    }

    static boolean mayBeStale(EntityEntry entry) {
        return entry.isExistsInDatabase()
                && entry.getStatus() != Status.GONE
                && (!isRowLocked(entry) || entry.getPersister().hasCollections());
    }

    /** This transaction has written or locked the row, so the database keeps others from changing it. */
    private static boolean isRowLocked(EntityEntry entry) {
        return entry.getLockMode() == LockMode.WRITE || entry.getLockMode() == LockMode.PESSIMISTIC_WRITE;
    }

    /** Hibernate keeps no loaded state for a read-only entity. */
    private static @Nullable Object[] loadedState(SessionImplementor session, Object entity) {
        EntityEntry entry = session.getPersistenceContext().getEntry(entity);
        return Objects.requireNonNullElseGet(
                entry.getLoadedState(), () -> entry.getPersister().getValues(entity));
    }

    /** With bytecode enhancement, the copy lacks the lazy attributes that the application has fetched. */
    private @Nullable Object[] storedState(SessionImplementor reader, Object copy) {
        for (int i = 0; i < types.length; i++) {
            if (!UNFETCHED_PROPERTY.equals(loaded[i]) && UNFETCHED_PROPERTY.equals(loadedState(reader, copy)[i])) {
                Hibernate.initializeProperty(copy, persister.getPropertyNames()[i]);
            }
        }
        return loadedState(reader, copy);
    }

    private List<Integer> differences(@Nullable Object[] before, @Nullable Object[] after) {
        return IntStream.range(0, types.length)
                // Hibernate adds an attribute with no field for the key of a collection that owns this entity.
                .filter(i -> persister
                                .getAttributeMapping(i)
                                .getPropertyAccess()
                                .getGetter()
                                .getMember()
                        != null)
                .filter(i -> !UNFETCHED_PROPERTY.equals(before[i]))
                .filter(i -> !Fingerprint.of(types[i], before[i], session)
                        .equals(Fingerprint.of(types[i], after[i], session)))
                .boxed()
                .toList();
    }

    Object entity() {
        return entity;
    }

    boolean isDeleted() {
        return stored == null;
    }

    /** Whether an attribute or a collection has been written to since it was loaded or updated. */
    boolean isModifiedNow() {
        return !differences(loaded, persister.getValues(entity)).isEmpty()
                || collections.stream().anyMatch(TrackedCollection::isModified);
    }

    void checkForConflict() {
        // Columns that Hibernate never writes, such as formulas, cannot be overwritten.
        boolean rowChanged =
                isDeleted() || changed.stream().anyMatch(i -> persister.getPropertyUpdateability()[i]);
        if ((modified && rowChanged) || collections.stream().anyMatch(TrackedCollection::conflicts)) {
            throw conflict("was modified before the lock was granted, and has changed in the database since it was"
                    + " read. The locked method did not run. Modify the entity inside that method.");
        }
        if (!collections.stream().allMatch(TrackedCollection::canBeUpdated)) {
            throw conflict("has an array or a @CollectionId bag that has changed in the database since it was read."
                    + " The locked method did not run. Read the entity inside that method.");
        }
    }

    RuntimeException conflict(String whatHappened) {
        String message = "The entity " + entry.getEntityName() + " with id " + entry.getId() + " " + whatHappened;
        return new ObjectOptimisticLockingFailureException(entry.getEntityName(), entry.getId(), message, null);
    }

    void updateAttributes() {
        for (int i : changed) {
            Object value =
                    Adoption.of(types[i], Objects.requireNonNull(stored)[i], persister.getValue(entity, i), session);
            persister.setValue(entity, i, value);
            loaded[i] = types[i].deepCopy(value, session.getFactory());
            updated = true;
        }
        if (updated && !modified && entry.getStatus() == Status.MANAGED && persister.isMutable()) {
            // Takes the new version, and tells dirty tracking that these values are not the application's writes.
            LockMode mode = entry.getLockMode();
            entry.postUpdate(
                    entity, loaded, persister.isVersioned() ? persister.getVersion(entity) : entry.getVersion());
            entry.setLockMode(mode);
        }
    }

    void updateCollections() {
        for (TrackedCollection collection : collections) {
            updated |= collection.update();
        }
    }

    /** Runs {@code @PostLoad} methods, which may derive fields from those that have changed. */
    void notifyIfUpdated() {
        if (updated && !modified) {
            session.getFactory()
                    .getEventListenerRegistry()
                    .getEventListenerGroup(EventType.POST_LOAD)
                    .fireEventOnEachListener(
                            new PostLoadEvent(entry.getId(), persister, entity, session.asEventSource()),
                            PostLoadEventListener::onPostLoad);
        }
    }
}
