package dev.holdfast.jdbc;

import static dev.holdfast.spi.Request.Action.CHECK;
import static dev.holdfast.spi.Request.Action.ENQUEUE;
import static dev.holdfast.spi.Request.Action.RELEASE;
import static dev.holdfast.spi.Request.Action.TRY;
import static dev.holdfast.spi.Request.Action.UPDATE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;

import dev.holdfast.spi.Claim;
import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.Request;
import dev.holdfast.spi.StoredClaim;
import java.sql.Connection;
import java.sql.DriverManager;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** Each test starts with a holder that came straight back and had to wait, and a rival's claim behind it. */
@ParameterizedClass
@EnumSource(Db.class)
class SqlPlacesTest {
    private static final Duration TURN = Duration.ofSeconds(20);
    private static final String LAPSE = "UPDATE holdfast_lock SET details = '2020-01-01' WHERE mode = -2";

    /** The holder's clock stands still unless a test moves it. */
    private final AtomicLong clock = new AtomicLong();

    private final Db db;
    private final String url;
    private final Bare client;
    private final Bare rival;
    private final Claim held;
    private final Claim waiting;
    private final long token;

    SqlPlacesTest(Db db) {
        this.db = db;
        url = db.fresh();
        client = new Bare(url, Bare.LONG, TURN, clock::get);
        rival = new Bare(url, Bare.LONG);
        Claim first = client.claim("a");
        Claim between = rival.claim("a");
        held = client.claim("a");
        waiting = rival.claim("a");
        long firstToken = ((Outcome.Granted) client.sendInTurn(ENQUEUE, first, 0)).token();
        rival.send(ENQUEUE, between);
        client.sendInTurn(RELEASE, first, firstToken);
        assertThat(places()).as("a claim that did not wait keeps no place").isZero();
        assertThat(client.sendInTurn(ENQUEUE, held, 0)).isInstanceOf(Outcome.Kept.class);
        rival.send(RELEASE, between);
        rival.send(ENQUEUE, waiting);
        token = ((Outcome.Granted) client.send(CHECK, held)).token();
    }

    @AfterEach
    void close() {
        client.close();
        rival.close();
    }

    @Test
    void aClientRetakesWithRisingTokensUntilItsTurnEnds() {
        keep();
        assertThat(rival.store.claims(Name.of("a")).join())
                .extracting(StoredClaim::claim, StoredClaim::granted)
                .containsExactly(tuple(waiting, false));
        Claim second = client.claim("a");
        assertTook(second, 1);
        assertThat(client.renew(second)).isInstanceOf(Outcome.Kept.class);
        assertThat(rival.store.claims(Name.of("a")).join().get(0).claim()).isEqualTo(second);

        client.sendInTurn(RELEASE, second, token + 40);
        Claim third = client.claim("a");
        assertTook(third, 41);
        assertThat(rival.send(CHECK, waiting)).isInstanceOf(Outcome.Kept.class);

        clock.addAndGet(TURN.toNanos());
        client.sendInTurn(RELEASE, third, token + 41);
        assertRivalGoesFirst();
    }

    @Test
    void aPlaceIsGivenUpLongBeforeItLapsesIfNoClaimComes() {
        keep();
        clock.addAndGet(TURN.toNanos() / 10);
        await().atMost(TURN.dividedBy(2)).until(() -> rival.grants.containsKey(waiting.id()));
        assertRivalGoesFirst();
    }

    @Test
    void aClientThatClosesLeavesNoPlace() {
        keep();
        client.close();
        await().until(() -> places() == 0);
    }

    @Test
    void aClaimThatCameLateKeepsNoPlace() {
        client.send(RELEASE, held);
        clock.addAndGet(TURN.toNanos() / 10);
        Claim late = client.claim("a");
        assertThat(client.sendInTurn(ENQUEUE, late, 0)).isInstanceOf(Outcome.Kept.class);
        rival.send(RELEASE, waiting);
        client.sendInTurn(RELEASE, late, ((Outcome.Granted) client.send(CHECK, late)).token());
        assertThat(places()).isZero();
    }

    @Test
    void aFairClaimOrAReaderDoesNotTakeThePlace() {
        keep();
        assertThat(client.send(ENQUEUE, List.of(client.claim("a", Mode.SHARED))))
                .hasOnlyElementsOfType(Outcome.Kept.class);
        assertThat(places()).isZero();
        assertRivalGoesFirst();
    }

    @Test
    void aPlaceNeverMakesATryFailThoughAWaiterBehindItDoes() {
        keep();
        assertThat(rival.send(TRY, rival.claim("a"))).isEqualTo(Outcome.GONE);
        rival.send(RELEASE, waiting);
        assertThat(places()).isOne();
        assertThat(((Outcome.Granted) rival.send(TRY, rival.claim("a"))).token())
                .isGreaterThan(token + Outcome.Granted.PASSES);
        assertThat(client.sendInTurn(ENQUEUE, client.claim("a"), 0)).isInstanceOf(Outcome.Kept.class);
    }

    @Test
    void aWaiterRemovesTheLapsedPlaceOfAFrozenClient() {
        keep();
        Db.sql(url, LAPSE);
        await().until(() -> rival.grants.containsKey(waiting.id()));
        assertRivalGoesFirst();
    }

    @Test
    void aLapsedPlaceIsNotTaken() {
        rival.send(RELEASE, waiting);
        keep();
        Db.sql(url, LAPSE);
        assertThat(((Outcome.Granted) client.sendInTurn(ENQUEUE, client.claim("a"), 0)).token())
                .isGreaterThan(token);
    }

    @Test
    void aPlaceIsNotTakenOnAnotherServer() {
        keep();
        Db.sql(
                url,
                db.pick("SET GLOBAL server_id = @@global.server_id + 1", "ALTER TABLE holdfast_server RENAME TO old"));
        try {
            Db.sql(url, db.pick("DO 0", "CREATE TABLE holdfast_server AS SELECT * FROM old"));
            Request retake = new Request(ENQUEUE, client.claim("a"), 0, true);
            assertThat(client.store
                            .apply(List.of(retake))
                            .exceptionally(refused -> List.of())
                            .join())
                    .noneMatch(Outcome.Granted.class::isInstance);
        } finally {
            Db.sql(url, db.pick("SET GLOBAL server_id = @@global.server_id - 1", "SELECT 1"));
        }
    }

    @Test
    void thePlaceOfAnEndedSessionIsNotTaken() {
        keep();
        Db.sql(url, "DELETE FROM holdfast_session WHERE id IN (SELECT session_id FROM holdfast_lock WHERE mode = -2)");
        assertThat(rival.send(CHECK, waiting)).isInstanceOf(Outcome.Granted.class);
        assertThat(client.renew(held)).isEqualTo(Outcome.GONE);
        assertThat(client.sendInTurn(ENQUEUE, client.claim("a"), 0)).isInstanceOf(Outcome.Kept.class);
    }

    @Test
    void aRemovalYieldsToARetakeThatHasNotCommittedYet() throws Exception {
        keep();
        try (Connection retake = DriverManager.getConnection(url)) {
            retake.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
            retake.setAutoCommit(false);
            Db.sql(retake, "UPDATE holdfast_lock SET id = 'next.1', mode = 0 WHERE mode = -2");
            CompletableFuture<Outcome> check = CompletableFuture.supplyAsync(() -> rival.send(CHECK, waiting));
            String blocked = db.blocked("DELETE");
            await().pollInterval(Duration.ofMillis(10)).until(() -> check.isDone() || Db.count(url, blocked) > 0);
            retake.commit();
            assertThat(check.exceptionally(blockedTooLong -> rival.send(CHECK, waiting))
                            .join())
                    .isInstanceOf(Outcome.Kept.class);
        }
    }

    @Test
    void lateRequestsOfTheReleasedClaimTouchNeitherThePlaceNorItsTaker() {
        keep();
        assertThat(rival.send(UPDATE, new Claim(held.name(), held.id(), Mode.SHARED, "late")))
                .isEqualTo(Outcome.GONE);
        assertTook(client.claim("a"), 1);
        rival.send(RELEASE, List.of(held, waiting));
        assertThat(rival.send(ENQUEUE, rival.claim("a"))).isInstanceOf(Outcome.Kept.class);
    }

    @Test
    void aRetakeAndARivalsTryNeverBothWin() throws Exception {
        rival.send(RELEASE, waiting);
        Claim mine = held;
        long last = token;
        AtomicInteger round = new AtomicInteger();
        while (round.incrementAndGet() <= 30) {
            client.sendInTurn(RELEASE, mine, last);
            Claim next = client.claim("a");
            Claim attempt = rival.claim("a");
            List<Outcome> race = Db.together(List.of(
                    () -> {
                        LockSupport.parkNanos(round.get() * 100_000L);
                        return client.sendInTurn(ENQUEUE, next, 0);
                    },
                    () -> rival.send(TRY, attempt)));
            assertThat(race).filteredOn(Outcome.Granted.class::isInstance).hasSizeLessThan(2);
            if (race.get(1) instanceof Outcome.Granted granted) {
                assertThat(granted.token()).isGreaterThan(last);
                last = granted.token();
            }
            rival.send(RELEASE, attempt);
            Outcome.Granted grant =
                    (Outcome.Granted) (race.get(0) instanceof Outcome.Granted ? race.get(0) : client.send(CHECK, next));
            assertThat(grant.token() + grant.pass()).isGreaterThan(last);
            last = grant.token() + grant.pass();
            mine = next;
        }
    }

    private void keep() {
        assertThat(client.sendInTurn(RELEASE, held, token)).isEqualTo(Outcome.GONE);
        assertThat(places()).isOne();
    }

    private void assertTook(Claim claim, int pass) {
        Outcome.Granted granted = (Outcome.Granted) client.sendInTurn(ENQUEUE, claim, 0);
        assertThat(granted.token()).isEqualTo(token);
        assertThat(granted.pass()).isEqualTo(pass);
    }

    private void assertRivalGoesFirst() {
        assertThat(client.sendInTurn(ENQUEUE, client.claim("a"), 0)).isInstanceOf(Outcome.Kept.class);
        await().until(() -> rival.grants.containsKey(waiting.id()));
        assertThat(rival.grants.get(waiting.id())).isGreaterThan(token + Outcome.Granted.PASSES);
    }

    private long places() {
        return Db.count(url, "holdfast_lock WHERE mode = -2");
    }
}
