package dev.holdfast.spring.jpa;

import jakarta.persistence.AttributeConverter;
import jakarta.persistence.CascadeType;
import jakarta.persistence.Convert;
import jakarta.persistence.Embeddable;
import jakarta.persistence.EmbeddedId;
import jakarta.persistence.Entity;
import jakarta.persistence.FetchType;
import jakarta.persistence.Id;
import jakarta.persistence.IdClass;
import jakarta.persistence.JoinColumn;
import jakarta.persistence.ManyToOne;
import jakarta.persistence.OneToMany;
import jakarta.persistence.OrderColumn;
import java.util.ArrayList;
import java.util.Date;
import java.util.List;
import java.util.UUID;

/** An entity whose values differ from their stored copies as Java objects, even when nobody has changed them. */
@Entity
public class Card {
    @Id
    long id;

    int uses;
    Date issued;

    @Convert(converter = Salted.class)
    String number;

    @ManyToOne
    Holder holder;

    @OneToMany(cascade = CascadeType.ALL, orphanRemoval = true)
    @JoinColumn(name = "card_id", nullable = false)
    @OrderColumn(name = "position")
    List<Charge> charges = new ArrayList<>();

    /** Gives another column value each time, as encryption does. */
    public static class Salted implements AttributeConverter<String, String> {
        @Override
        public String convertToDatabaseColumn(String text) {
            return text == null ? null : UUID.randomUUID() + ":" + text;
        }

        @Override
        public String convertToEntityAttribute(String column) {
            return column == null ? null : column.substring(column.indexOf(':') + 1);
        }
    }

    @Entity(name = "Charge")
    public static class Charge {
        @Id
        long id;
    }

    /** Its id refers to another entity, of which each session has its own object. */
    @Entity(name = "Holder")
    public static class Holder {
        @EmbeddedId
        Key key;

        int visits;
    }

    /** Has the other kind of composite id. */
    @Entity(name = "Visitor")
    @IdClass(VisitorKey.class)
    public static class Visitor {
        @Id
        @ManyToOne(fetch = FetchType.LAZY)
        Account account;

        @Id
        String role;

        int visits;
    }

    public record VisitorKey(long account, String role) {}

    @Embeddable
    public record Key(@ManyToOne(fetch = FetchType.LAZY) Account account, String role) {}
}
