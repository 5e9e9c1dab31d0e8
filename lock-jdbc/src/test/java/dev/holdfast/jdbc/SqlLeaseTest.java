package dev.holdfast.jdbc;

import static dev.holdfast.spi.Request.Action.CHECK;
import static dev.holdfast.spi.Request.Action.ENQUEUE;
import static dev.holdfast.spi.Request.Action.RELEASE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.spi.Claim;
import dev.holdfast.spi.Outcome;
import java.sql.Connection;
import java.sql.DriverManager;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

@ParameterizedClass
@EnumSource(Db.class)
class SqlLeaseTest {
    private static final String EXPIRE = "UPDATE holdfast_session SET expires_at = '2020-01-01'";

    private final String url;

    SqlLeaseTest(Db db) {
        url = db.fresh();
    }

    @Test
    void aRenewalNeverRevivesAnExpiredClaim() {
        try (Bare client = new Bare(url, Bare.LONG)) {
            Claim old = client.claim("a");
            client.send(ENQUEUE, old);
            Db.sql(url, EXPIRE);
            assertThat(client.renew(old)).isEqualTo(Outcome.GONE);

            assertThat(client.send(ENQUEUE, client.claim("b"))).isInstanceOf(Outcome.Granted.class);
            assertThat(client.renew(old)).isEqualTo(Outcome.GONE);
            assertThat(client.send(CHECK, old)).isEqualTo(Outcome.GONE);
        }
    }

    @Test
    void aTakeoverYieldsToARenewalThatHasNotCommittedYet() throws Exception {
        try (Bare holder = new Bare(url, Bare.LONG);
                Bare rival = new Bare(url, Bare.LONG);
                Connection slowRenewal = DriverManager.getConnection(url)) {
            Claim held = holder.claim("a");
            holder.send(ENQUEUE, held);
            String holders = " WHERE id IN (SELECT session_id FROM holdfast_lock)";
            Db.sql(url, EXPIRE + holders);
            slowRenewal.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
            slowRenewal.setAutoCommit(false);
            Db.sql(
                    slowRenewal,
                    "UPDATE holdfast_session SET expires_at = '2999-01-01' WHERE expires_at < '2021-01-01'");

            Claim waiting = rival.claim("a");
            CompletableFuture<Outcome> attempt = CompletableFuture.supplyAsync(() -> rival.send(ENQUEUE, waiting));
            await().until(() -> Db.count(url, "holdfast_lock WHERE seq > 1") == 2);
            slowRenewal.commit();

            assertThat(attempt.exceptionally(blockedTooLong -> rival.send(CHECK, waiting))
                            .join())
                    .isInstanceOf(Outcome.Kept.class);
            assertThat(holder.renew(held)).isInstanceOf(Outcome.Kept.class);
        }
    }

    @Test
    void theHeartbeatRemovesAClaimThatLandedAfterItsRelease() {
        try (Bare client = new Bare(url, Bare.LONG)) {
            Claim kept = client.claim("kept");
            Claim late = client.claim("late");
            client.send(ENQUEUE, List.of(kept, late));
            client.send(RELEASE, late);
            Db.sql(url, """
                    INSERT INTO holdfast_lock (id, name, mode, session_id, details)
                    SELECT '%s', 'default/late', 0, id, '' FROM holdfast_session""".formatted(late.id()));

            assertThat(client.renew(kept)).isInstanceOf(Outcome.Kept.class);
            await().until(() ->
                    Db.sql(url, "SELECT DISTINCT id FROM holdfast_lock").equals(List.of(kept.id())));
        }
    }

    @Test
    void anotherClientSweepsAllRowsOfOneThatCrashed() {
        try (Bare crashed = new Bare(url, Bare.LONG)) {
            claim(crashed, 600);
            Db.sql(url, EXPIRE, Db.lockRow("without-claims"));
            try (Bare _ = new Bare(url, Bare.SHORT)) {
                await().atMost(Duration.ofMinutes(1))
                        .until(() -> Db.rows(url, "default").orElseThrow()
                                        + Db.count(url, "holdfast_session WHERE lease_ms > 2000")
                                == 0);
            }
        }
    }

    @Test
    @Tag("long")
    void oneRenewalKeepsAHundredThousandClaimsAndFindsTheOneThatWasDeleted() {
        try (Bare client = new Bare(url, Bare.LONG)) {
            List<Claim> claims = claim(client, 100_000);
            Db.sql(
                    url,
                    "DELETE FROM holdfast_lock WHERE id = '" + claims.get(777).id() + "'");

            List<Outcome> outcomes = client.store.renew(claims).join();
            assertThat(outcomes.get(777)).isEqualTo(Outcome.GONE);
            assertThat(outcomes.stream().filter(Outcome.Kept.class::isInstance).count())
                    .isEqualTo(99_999);
        }
    }

    private static List<Claim> claim(Bare client, int count) {
        List<Claim> claims = new ArrayList<>();
        while (claims.size() < count) {
            List<Claim> batch = IntStream.range(claims.size(), claims.size() + 200)
                    .mapToObj(i -> client.claim("n" + i))
                    .toList();
            assertThat(client.send(ENQUEUE, batch)).hasOnlyElementsOfType(Outcome.Granted.class);
            claims.addAll(batch);
        }
        return claims;
    }
}
