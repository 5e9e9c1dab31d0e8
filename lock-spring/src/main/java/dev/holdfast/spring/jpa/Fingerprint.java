package dev.holdfast.spring.jpa;

import java.nio.ByteBuffer;
import java.sql.Blob;
import java.sql.Clob;
import java.sql.Timestamp;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import org.hibernate.bytecode.enhance.spi.LazyPropertyInitializer;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.engine.spi.TypedValue;
import org.hibernate.metamodel.mapping.EntityIdentifierMapping.Nature;
import org.hibernate.persister.entity.EntityPersister;
import org.hibernate.proxy.HibernateProxy;
import org.hibernate.proxy.LazyInitializer;
import org.hibernate.type.BasicType;
import org.hibernate.type.ComponentType;
import org.hibernate.type.Type;
import org.hibernate.type.descriptor.java.JavaType;
import org.hibernate.type.descriptor.java.spi.FormatMapperBasedJavaType;
import org.jspecify.annotations.Nullable;

/** Reduces an attribute's value to an object that is equal for values that are stored alike, in whatever session. */
final class Fingerprint {
    private enum Blank {
        NULL,
        NOT_COMPARED
    }

    private Fingerprint() {}

    /** Collections are left out, since they have rows of their own. So are large objects, which can be read only once. */
    static Object of(Type type, @Nullable Object value, SessionImplementor session) {
        if (type.isCollectionType()
                || LazyPropertyInitializer.UNFETCHED_PROPERTY.equals(value)
                || value instanceof Blob
                || value instanceof Clob) {
            return Blank.NOT_COMPARED;
        }
        if (type instanceof ComponentType embeddable) {
            @Nullable Object[] values = embeddable.getPropertyValues(value);
            List<Object> parts = new ArrayList<>();
            for (int i = 0; i < embeddable.getSubtypes().length; i++) {
                parts.add(of(embeddable.getSubtypes()[i], values[i], session));
            }
            return parts;
        }
        if (value == null) {
            return Blank.NULL;
        }
        if (type.isAssociationType()) {
            return ofEntity(value, session);
        }
        // A converted class often has no equals method, but what it is converted to has.
        if (type instanceof BasicType<?> basic && basic.getValueConverter() != null) {
            Object column = column(basic, value);
            // A converter that encrypts gives another column each time.
            return column.equals(column(basic, value)) ? column : new TypedValue(type, value);
        }
        // Nor has a class that is stored as JSON or XML.
        if (type instanceof BasicType<?> basic
                && basic.getJavaTypeDescriptor() instanceof FormatMapperBasedJavaType<?> format) {
            return document(format, value);
        }
        return switch (value) {
            case Instant time -> asStored(time);
            // Hibernate reads a Date back as a Timestamp, and only its own type knows that they are equal.
            case Timestamp time -> new TypedValue(type, Timestamp.from(asStored(time.toInstant())));
            case OffsetDateTime time -> asStored(time.toInstant());
            case ZonedDateTime time -> asStored(time.toInstant());
            case LocalDateTime time -> asStored(time.toInstant(ZoneOffset.UTC));
            default -> new TypedValue(type, value);
        };
    }

    private static Object ofEntity(Object entity, SessionImplementor session) {
        Object id = session.getFactory().getPersistenceUnitUtil().getIdentifier(entity);
        if (id == null) {
            return entity;
        }
        Type embeddedId = embeddedIdType(entity, session);
        return embeddedId == null ? id : of(embeddedId, id, session);
    }

    /** The type of the entity's {@code @EmbeddedId}, if it has one. Such an id may refer to entities of its session. */
    static @Nullable Type embeddedIdType(Object entity, SessionImplementor session) {
        LazyInitializer proxy = HibernateProxy.extractLazyInitializer(entity);
        EntityPersister persister = proxy == null
                ? session.getEntityPersister(null, entity)
                : session.getFactory().getMappingMetamodel().getEntityDescriptor(proxy.getEntityName());
        return persister.getIdentifierMapping().getNature() == Nature.COMPOSITE ? persister.getIdentifierType() : null;
    }

    private static Object column(BasicType<?> converted, Object value) {
        Object column = converted.convertToRelationalValue(value);
        return column instanceof byte[] bytes ? ByteBuffer.wrap(bytes) : column == null ? Blank.NULL : column;
    }

    private static <T> String document(JavaType<T> format, Object value) {
        return format.toString(format.getJavaTypeClass().cast(value));
    }

    /** A column rounds to microseconds, and the entity that was saved keeps its nanoseconds. */
    private static Instant asStored(Instant time) {
        return time.getEpochSecond() == Instant.MAX.getEpochSecond()
                ? time
                : time.plusNanos(500).truncatedTo(ChronoUnit.MICROS);
    }
}
