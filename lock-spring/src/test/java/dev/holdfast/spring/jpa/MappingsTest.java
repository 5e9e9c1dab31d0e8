package dev.holdfast.spring.jpa;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.hibernate.Hibernate;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** The refresh, on an entity with a composite id, a superclass, and the less usual kinds of attribute. */
class MappingsTest extends BankCase {
    @BeforeEach
    void addBook() {
        elsewhere("""
                INSERT INTO product VALUES ('main', ?, 1, lo_from_bytea(0, 'old'), '{"colour": "red"}',
                  '{"b": 1, "a": 2}', '{old}', 'MONDAY', '2027-01-01', 1, 2, NULL)""", id);
        elsewhere("INSERT INTO book VALUES ('main', ?, 10)", id);
        elsewhere("INSERT INTO product_steps VALUES ('main', ?, 0, 'a'), ('main', ?, 1, 'b')", id, id);
        elsewhere("INSERT INTO product_reviews VALUES ('main', ?, 3, 'fair')", id);
    }

    /** Reads the book and its collections in a transaction, as a repository would. */
    private Product.Book book() {
        return transaction.execute(status -> {
            Product book = entities.find(Product.class, new Product.Code("main", id));
            Stream.of(book.buyers, book.steps, book.reviews).forEach(Hibernate::initialize);
            return (Product.Book) book;
        });
    }

    private static Arguments change(String update, Function<Product.Book, Object> attribute, Object expected) {
        return arguments(update, attribute, expected);
    }

    private static String set(String assignment) {
        return "UPDATE product SET " + assignment + " WHERE number = ?";
    }

    static Stream<Arguments> changes() {
        return Stream.of(
                change("UPDATE book SET pages = 11 WHERE number = ?", book -> book.pages, 11),
                change(set("stock = 4"), book -> book.doubled, 8),
                change(set("description = lo_from_bytea(0, 'new')"), book -> book.description, "new"),
                change(set("details = '{\"colour\": \"blue\"}'"), book -> book.details.colour, "blue"),
                change(set("extras = '{\"a\": 3}'"), book -> book.extras.get("a"), 3),
                change(set("labels = '{new}'"), book -> book.labels[0], "new"),
                change(set("day = 'FRIDAY'"), book -> book.day.name(), "FRIDAY"),
                change(set("made = NULL"), book -> book.made, null),
                change(set("width = 9"), book -> book.size, new Product.Size(9, 2)),
                change(set("width = NULL, height = NULL"), book -> book.size, null),
                change(set("seller_id = number"), book -> book.seller.address.city, "Oslo"),
                change(
                        "INSERT INTO warranty SELECT number, shop, number FROM book WHERE number = ?",
                        book -> book.equals(book.warranty.product),
                        true),
                change(
                        "INSERT INTO product_buyers SELECT shop, number, number FROM book WHERE number = ?",
                        book -> book.buyers.size(),
                        1),
                change(
                        "UPDATE product_steps SET steps_order = 1 - steps_order WHERE product_number = ?",
                        book -> List.copyOf(book.steps),
                        List.of("b", "a")),
                change(
                        "UPDATE product_reviews SET stars = 5 WHERE product_number = ?",
                        book -> book.reviews.getFirst().stars,
                        5));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("changes")
    void anEarlierHoldersChangeIsSeenAndOutlastsTheNextWrite(
            String update, Function<Product.Book, Object> attribute, Object expected) {
        inRequest(() -> {
            Product.Book book = book();
            elsewhere(update, id);
            locked(() -> {
                assertThat(attribute.apply(book)).isEqualTo(expected);
                book.labels = new String[] {book.labels[0], "written"};
            });
        });
        inRequest(() -> {
            assertThat(attribute.apply(book())).isEqualTo(expected);
            assertThat(book().labels).contains("written");
        });
    }

    @Test
    void pendingChangesInsideMutableValuesAreSavedIfNobodyChangedTheRow() {
        inRequest(() -> {
            Product.Book book = book();
            book.details.colour = "green";
            book.extras.put("c", 3);
            book.labels[0] = "new";
            book.reviews.getFirst().stars = 1;
            locked(() -> book.stock++);
        });
        Product.Book saved = book();
        assertThat(List.of(saved.details.colour, saved.labels[0])).containsExactly("green", "new");
        assertThat(List.of(saved.extras.get("c"), saved.reviews.getFirst().stars, saved.stock))
                .containsExactly(3, 1, 2);
    }

    @Test
    void aWriteToAValueThatWasKeptFromBeforeTheGrantIsSavedAfterAnotherColumnChanged() {
        inRequest(() -> {
            Product.Book book = book();
            Product.Details details = book.details;
            Product.Review review = book.reviews.getFirst();
            elsewhere(set("stock = 4"), id);
            elsewhere("INSERT INTO product_reviews VALUES ('main', ?, 5, 'good')", id);
            locked(() -> {
                details.colour = "green";
                review.stars = 1;
            });
        });
        assertThat(book().details.colour).isEqualTo("green");
        assertThat(book().reviews).extracting(review -> review.stars).containsExactlyInAnyOrder(1, 5);
    }
}
