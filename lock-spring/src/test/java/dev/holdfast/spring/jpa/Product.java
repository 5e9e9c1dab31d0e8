package dev.holdfast.spring.jpa;

import jakarta.persistence.ElementCollection;
import jakarta.persistence.Embeddable;
import jakarta.persistence.Embedded;
import jakarta.persistence.EmbeddedId;
import jakarta.persistence.Entity;
import jakarta.persistence.EnumType;
import jakarta.persistence.Enumerated;
import jakarta.persistence.Id;
import jakarta.persistence.Inheritance;
import jakarta.persistence.InheritanceType;
import jakarta.persistence.Lob;
import jakarta.persistence.ManyToMany;
import jakarta.persistence.ManyToOne;
import jakarta.persistence.OneToOne;
import jakarta.persistence.OrderColumn;
import java.time.DayOfWeek;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.hibernate.annotations.Formula;
import org.hibernate.annotations.JdbcTypeCode;
import org.hibernate.type.SqlTypes;

/** An entity with the less usual mappings. */
@Entity
@Inheritance(strategy = InheritanceType.JOINED)
public class Product {
    @EmbeddedId
    Code code;

    int stock;
    String[] labels;
    Date made;

    @Formula("stock * 2")
    int doubled;

    @Lob
    String description;

    @JdbcTypeCode(SqlTypes.JSON)
    Details details;

    @JdbcTypeCode(SqlTypes.JSON)
    Map<String, Integer> extras;

    @Enumerated(EnumType.STRING)
    DayOfWeek day;

    @Embedded
    Size size;

    @ManyToOne
    Account seller;

    @OneToOne(mappedBy = "product")
    Warranty warranty;

    @ManyToMany
    Set<Account> buyers;

    @ElementCollection
    @OrderColumn
    List<String> steps;

    @ElementCollection
    List<Review> reviews;

    @Embeddable
    public record Code(String shop, long number) {}

    @Embeddable
    public record Size(Integer width, Integer height) {}

    @Embeddable
    public static class Review {
        int stars;
        String text;
    }

    /** A JSON value with no equals method. */
    public static class Details {
        public String colour;
    }

    @Entity(name = "Book")
    public static class Book extends Product {
        int pages;
    }

    @Entity(name = "Warranty")
    public static class Warranty {
        @Id
        long id;

        @OneToOne
        Product product;
    }
}
