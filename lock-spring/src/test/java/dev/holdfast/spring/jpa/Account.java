package dev.holdfast.spring.jpa;

import jakarta.persistence.AttributeConverter;
import jakarta.persistence.CascadeType;
import jakarta.persistence.Convert;
import jakarta.persistence.ElementCollection;
import jakarta.persistence.Embeddable;
import jakarta.persistence.Embedded;
import jakarta.persistence.Entity;
import jakarta.persistence.FetchType;
import jakarta.persistence.Id;
import jakarta.persistence.ManyToOne;
import jakarta.persistence.OneToMany;
import jakarta.persistence.PostLoad;
import jakarta.persistence.Transient;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** An entity with no version, and one of each usual kind of attribute. */
@Entity
public class Account {
    @Id
    long id;

    int balance;
    String name;
    Instant seen;
    BigDecimal rate;

    @Transient
    boolean overdrawn;

    @Embedded
    Address address;

    @Convert(converter = LevelColumn.class)
    Level level;

    @ManyToOne(fetch = FetchType.LAZY)
    Account parent;

    @ElementCollection
    Set<String> tags = new HashSet<>();

    @ElementCollection
    Map<String, Integer> limits = new HashMap<>();

    @OneToMany(mappedBy = "account", cascade = CascadeType.ALL, orphanRemoval = true)
    List<Voucher> vouchers = new ArrayList<>();

    public long getId() {
        return id;
    }

    public int getBalance() {
        return balance;
    }

    public void add(int amount) {
        balance += amount;
    }

    @PostLoad
    void derive() {
        overdrawn = balance < 0;
    }

    @Embeddable
    public static class Address {
        String city;
        String street;
    }

    /** A converted class with no equals method. */
    public static final class Level {
        final String text;

        Level(String text) {
            this.text = text;
        }
    }

    public static class LevelColumn implements AttributeConverter<Level, String> {
        @Override
        public String convertToDatabaseColumn(Level level) {
            return level == null ? null : level.text;
        }

        @Override
        public Level convertToEntityAttribute(String text) {
            return text == null ? null : new Level(text);
        }
    }
}
