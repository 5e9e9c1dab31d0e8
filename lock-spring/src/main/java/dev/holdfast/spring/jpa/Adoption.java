package dev.holdfast.spring.jpa;

import java.util.Objects;
import org.hibernate.Hibernate;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.proxy.HibernateProxy;
import org.hibernate.proxy.LazyInitializer;
import org.hibernate.type.ComponentType;
import org.hibernate.type.Type;
import org.jspecify.annotations.Nullable;

/** Turns a value that another session has read into one that belongs to the application's session. */
final class Adoption {
    private Adoption() {}

    /** An embeddable is written into {@code current} where it can be. A collection stays {@code current}. */
    static @Nullable Object of(
            Type type, @Nullable Object stored, @Nullable Object current, SessionImplementor session) {
        if (type.isCollectionType()) {
            return current;
        }
        if (stored == null) {
            return null;
        }
        if (type instanceof ComponentType embeddable) {
            @Nullable Object[] values = embeddable.getPropertyValues(stored);
            @Nullable Object[] currentValues = embeddable.getPropertyValues(current);
            for (int i = 0; i < embeddable.getSubtypes().length; i++) {
                values[i] = of(embeddable.getSubtypes()[i], values[i], currentValues[i], session);
            }
            Object target = current != null && current.getClass() == stored.getClass()
                    ? current
                    : type.deepCopy(stored, session.getFactory());
            return embeddable.replacePropertyValues(target, values, session);
        }
        return type.isAssociationType() ? entity(stored, session) : type.deepCopy(stored, session.getFactory());
    }

    /** What is mapped as eager is loaded now, since it may be used after the session has closed. */
    private static Object entity(Object stored, SessionImplementor session) {
        Object storedId = session.getFactory().getPersistenceUnitUtil().getIdentifier(stored);
        Type embeddedId = Fingerprint.embeddedIdType(stored, session);
        Object id = embeddedId == null ? storedId : Objects.requireNonNull(of(embeddedId, storedId, null, session));
        LazyInitializer proxy = HibernateProxy.extractLazyInitializer(stored);
        if (proxy != null && proxy.isUninitialized()) {
            return session.getReference(proxy.getPersistentClass(), id);
        }
        Class<?> type = Hibernate.getClass(stored);
        Object found = session.find(type, id);
        return found != null ? found : session.getReference(type, id);
    }
}
