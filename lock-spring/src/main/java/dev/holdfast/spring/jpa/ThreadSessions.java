package dev.holdfast.spring.jpa;

import java.util.ArrayList;
import java.util.List;
import org.hibernate.FlushMode;
import org.hibernate.Hibernate;
import org.hibernate.engine.spi.SessionImplementor;
import org.jspecify.annotations.Nullable;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.ClassUtils;

/** The Hibernate sessions that open-in-view or a transaction has bound to this thread. Without Hibernate, none. */
public final class ThreadSessions {
    private static final boolean PRESENT =
            isPresent("org.hibernate.Session") && isPresent("org.springframework.orm.jpa.EntityManagerHolder");

    private ThreadSessions() {}

    /** Whether this thread has managed entities, which no other thread may refresh or save. */
    public static boolean haveEntities() {
        return PRESENT && Bound.haveEntities();
    }

    /** Whether the application has turned off the flush at commit. */
    public static boolean flushManually() {
        return PRESENT && Bound.flushManually();
    }

    /** Whether this is a lazy collection or proxy, which looking into would load. */
    public static boolean isUnloaded(Object value) {
        return PRESENT && !Hibernate.isInitialized(value);
    }

    /**
     * Brings every managed entity up to date with the database.
     *
     * @param arguments those of the method that is about to run
     * @throws org.springframework.dao.OptimisticLockingFailureException if that would drop a change, or the row of an
     *     argument is gone
     */
    public static void refresh(@Nullable Object[] arguments) {
        if (PRESENT) {
            Bound.refresh(arguments);
        }
    }

    private static boolean isPresent(String className) {
        return ClassUtils.isPresent(className, ThreadSessions.class.getClassLoader());
    }

    /** Loaded only when Hibernate is there. */
    private static final class Bound {
        static boolean haveEntities() {
            return !withEntities().isEmpty();
        }

        static boolean flushManually() {
            return withEntities().stream().anyMatch(session -> session.getHibernateFlushMode() == FlushMode.MANUAL);
        }

        static void refresh(@Nullable Object[] arguments) {
            withEntities().forEach(session -> SessionRefresh.run(session, arguments));
        }

        private static List<SessionImplementor> withEntities() {
            List<SessionImplementor> sessions = new ArrayList<>();
            for (Object resource :
                    TransactionSynchronizationManager.getResourceMap().values()) {
                if (resource instanceof EntityManagerHolder holder
                        && delegateOf(holder) instanceof SessionImplementor session
                        && session.getPersistenceContext().getNumberOfManagedEntities() > 0) {
                    sessions.add(session);
                }
            }
            return sessions;
        }

        private static @Nullable Object delegateOf(EntityManagerHolder holder) {
            try {
                return holder.getEntityManager().getDelegate();
            } catch (IllegalStateException closedOrStateless) {
                return null;
            }
        }
    }
}
