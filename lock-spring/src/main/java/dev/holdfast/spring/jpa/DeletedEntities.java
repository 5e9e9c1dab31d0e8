package dev.holdfast.spring.jpa;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import org.hibernate.Hibernate;
import org.hibernate.SessionEventListener;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.engine.spi.TransactionCompletionCallbacks.BeforeCompletionCallback;
import org.jspecify.annotations.Nullable;

/**
 * Entities whose rows were deleted before the grant. They are detached, so that the body does not find them. Hibernate
 * ignores a write to a detached entity, so this listener fails the next flush or commit after one.
 */
@SuppressWarnings("serial") // The interface is Serializable, but a session does not serialize its listeners.
final class DeletedEntities implements SessionEventListener {
    private final List<TrackedEntity> detached;

    private DeletedEntities(List<TrackedEntity> detached) {
        this.detached = new ArrayList<>(detached);
    }

    /** The body would act on such an argument as if it were still there. */
    static void refuseAmong(@Nullable Object[] arguments, List<TrackedEntity> deleted) {
        for (TrackedEntity entity : deleted) {
            if (isOrContains(arguments, entity.entity())) {
                throw entity.conflict("was deleted before the lock was granted. The locked method did not run.");
            }
        }
    }

    @SuppressWarnings("ReferenceEquality") // A session has one object for each row.
    static boolean isOrContains(@Nullable Object value, Object entity) {
        if (value == null || !Hibernate.isInitialized(value)) {
            return false;
        }
        return switch (value) {
            case Object[] values -> isOrContains(Arrays.asList(values), entity);
            case Collection<?> values -> values.stream().anyMatch(element -> isOrContains(element, entity));
            case Optional<?> optional -> isOrContains(optional.orElse(null), entity);
            default -> Hibernate.unproxy(value) == entity;
        };
    }

    static void detach(SessionImplementor session, List<TrackedEntity> deleted, List<TrackedEntity> all) {
        if (deleted.isEmpty()) {
            return;
        }
        deleted.forEach(entity -> session.detach(entity.entity()));
        // That may have cascaded to entities whose rows are still there.
        DeletedEntities watch = new DeletedEntities(all.stream()
                .filter(entity -> !session.getPersistenceContext().isEntryFor(entity.entity()))
                .toList());
        session.addEventListeners(watch);
        // A session with no entities left does not flush.
        session.getTransactionCompletionCallbacks()
                .registerCallback((BeforeCompletionCallback) committing -> watch.flushStart());
    }

    @Override
    public void flushStart() {
        for (Iterator<TrackedEntity> entities = detached.iterator(); entities.hasNext(); ) {
            TrackedEntity entity = entities.next();
            if (entity.isModifiedNow()) {
                entities.remove();
                throw entity.conflict("was modified, but it cannot be saved: its row, or that of its owner, was"
                        + " deleted before the lock was granted.");
            }
        }
    }
}
