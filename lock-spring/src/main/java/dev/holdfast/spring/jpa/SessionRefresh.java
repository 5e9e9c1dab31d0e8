package dev.holdfast.spring.jpa;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.hibernate.CacheMode;
import org.hibernate.Filter;
import org.hibernate.FlushMode;
import org.hibernate.JDBCException;
import org.hibernate.Session;
import org.hibernate.engine.spi.EntityEntry;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.persister.entity.EntityPersister;
import org.jspecify.annotations.Nullable;

/**
 * Brings one session's entities up to date, from copies that a second session reads over the same connection.
 *
 * <p>Hibernate's own {@code refresh} would lose writes. It discards pending changes, also those of the entities that it
 * cascades to, and it replaces collections and embeddables, so that a write to one that the caller kept is never saved.
 * Clearing the session does that to the entities themselves. So objects are updated in place, and only where they differ.
 */
final class SessionRefresh {
    private static final String IN_FAILED_TRANSACTION = "25P02";

    private SessionRefresh() {}

    static void run(SessionImplementor session, @Nullable Object[] arguments) {
        try {
            session.doWork(connection -> {
                // PostgreSQL reads a @Lob only in a transaction, and one of Hibernate's would flush at its end.
                boolean autoCommit = !session.isTransactionInProgress() && connection.getAutoCommit();
                if (autoCommit) {
                    connection.setAutoCommit(false);
                }
                try {
                    refresh(session, arguments);
                } finally {
                    if (autoCommit && !connection.isClosed()) {
                        connection.setAutoCommit(true);
                    }
                }
            });
        } catch (RuntimeException e) {
            discardChanges(session);
            if (!isAborted(e) || hasEntityAmong(arguments, session)) {
                throw e;
            }
            // The body may have a transaction of its own, as one that records the caller's failure does.
            session.clear();
        }
    }

    /** Once a statement has failed, PostgreSQL refuses all others in that transaction. */
    private static boolean isAborted(RuntimeException failure) {
        return failure instanceof JDBCException sql && IN_FAILED_TRANSACTION.equals(sql.getSQLState());
    }

    private static boolean hasEntityAmong(@Nullable Object[] arguments, SessionImplementor session) {
        return Arrays.stream(session.getPersistenceContext().reentrantSafeEntityEntries())
                .anyMatch(managed -> DeletedEntities.isOrContains(arguments, managed.getKey()));
    }

    private static void refresh(SessionImplementor session, @Nullable Object[] arguments) {
        try (Session reader = openReader(session)) {
            List<TrackedEntity> entities = read(session, reader.unwrap(SessionImplementor.class));
            List<TrackedEntity> deleted =
                    entities.stream().filter(TrackedEntity::isDeleted).toList();
            List<TrackedEntity> existing =
                    entities.stream().filter(entity -> !entity.isDeleted()).toList();
            entities.forEach(TrackedEntity::checkForConflict);
            DeletedEntities.refuseAmong(arguments, deleted);
            // A set hashes its elements, so they get their new values before any collection is filled.
            existing.forEach(TrackedEntity::updateAttributes);
            existing.forEach(TrackedEntity::updateCollections);
            existing.forEach(TrackedEntity::notifyIfUpdated);
            DeletedEntities.detach(session, deleted, entities);
        }
    }

    /** Ends as a failed flush does. Otherwise a caller that goes on would save the stale change with no lock. */
    private static void discardChanges(SessionImplementor session) {
        if (session.isTransactionInProgress()) {
            session.markForRollbackOnly();
        } else {
            session.clear();
        }
    }

    private static Session openReader(SessionImplementor session) {
        Session reader = session.sessionWithOptions()
                .connection()
                .flushMode(FlushMode.MANUAL)
                .openSession();
        reader.setCacheMode(CacheMode.IGNORE);
        session.getLoadQueryInfluencers().getEnabledFilters().forEach((name, filter) -> {
            Filter copy = reader.enableFilter(name);
            for (String parameter : filter.getFilterDefinition().getParameterNames()) {
                switch (filter.getParameterValue(parameter)) {
                    case null -> {}
                    case Collection<?> values -> copy.setParameterList(parameter, values);
                    case Object value -> copy.setParameter(parameter, value);
                }
            }
        });
        return reader;
    }

    /** Makes one query for each type of entity, and one for each collection that has been loaded. */
    private static List<TrackedEntity> read(SessionImplementor session, SessionImplementor reader) {
        Map<EntityPersister, List<Map.Entry<Object, EntityEntry>>> byType = new LinkedHashMap<>();
        for (Map.Entry<Object, EntityEntry> managed :
                session.getPersistenceContext().reentrantSafeEntityEntries()) {
            if (TrackedEntity.mayBeStale(managed.getValue())) {
                byType.computeIfAbsent(managed.getValue().getPersister(), type -> new ArrayList<>())
                        .add(managed);
            }
        }
        List<TrackedEntity> entities = new ArrayList<>();
        byType.forEach((type, managed) -> {
            List<?> copies = reader.findMultiple(
                    type.getMappedClass(),
                    managed.stream().map(entity -> entity.getValue().getId()).toList());
            for (int i = 0; i < managed.size(); i++) {
                entities.add(new TrackedEntity(session, managed.get(i).getKey(), reader, copies.get(i)));
            }
        });
        return entities;
    }
}
