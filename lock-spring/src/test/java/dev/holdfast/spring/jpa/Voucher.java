package dev.holdfast.spring.jpa;

import jakarta.persistence.Entity;
import jakarta.persistence.FetchType;
import jakarta.persistence.Id;
import jakarta.persistence.ManyToOne;
import jakarta.persistence.Version;

/** An entity with a version, which an account owns. */
@Entity
public class Voucher {
    @Id
    long id;

    @Version
    int version;

    int uses;

    @ManyToOne(fetch = FetchType.LAZY)
    Account account;
}
