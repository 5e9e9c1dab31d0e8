package dev.holdfast.jdbc;

import static dev.holdfast.spi.Request.Action.ENQUEUE;
import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.Outcome;
import dev.holdfast.testbed.MariaDbServer;
import java.sql.Connection;
import java.sql.DriverManager;
import java.time.Duration;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class SqlTimeTest {
    /** Daylight saving starts or ends so that, read as local time, UTC is in the skipped or the repeated hour. */
    private static String zone(boolean skipped) {
        LocalDateTime change = LocalDateTime.now(ZoneOffset.UTC).plusMinutes(skipped ? -20 : 40);
        int day = change.getDayOfYear() - 1;
        String near = "%d/%d:%02d".formatted(day, change.getHour(), change.getMinute());
        return "STD0DST," + (skipped ? near + "," + (day + 180) % 365 : (day + 180) % 365 + "," + near);
    }

    @ParameterizedTest
    @EnumSource(Db.class)
    @Tag("long")
    void leasesKeepTheirLengthInTheSkippedAndTheRepeatedHour(Db db) {
        for (boolean skipped : new boolean[] {true, false}) {
            String zone = zone(skipped);
            try (var server = db == Db.MARIADB
                            ? MariaDbServer.start(MariaDbServer.process().environment("TZ", zone))
                            : db.start();
                    HikariDataSource local = Db.pool(
                            server.url(),
                            settings -> settings.setConnectionInitSql(
                                    db.pick("SET time_zone = 'SYSTEM'", "SET TIME ZONE '" + zone + "'")));
                    HikariDataSource far = Db.pool(
                            server.url(),
                            settings -> settings.setConnectionInitSql(
                                    db.pick("SET time_zone = '+12:00'", "SET TIME ZONE 12")));
                    Bare holder = new Bare(local, Bare.LONG);
                    Bare rival = new Bare(far, Bare.LONG)) {
                Claim held = holder.claim("a");
                assertThat(holder.send(ENQUEUE, held)).isInstanceOf(Outcome.Granted.class);
                assertThat(holder.renew(held)).isInstanceOf(Outcome.Kept.class);
                assertThat(rival.send(ENQUEUE, rival.claim("a"))).isInstanceOf(Outcome.Kept.class);
                for (Bare client : new Bare[] {holder, rival}) {
                    assertThat(client.store.claims(held.name()).join())
                            .hasSize(2)
                            .allSatisfy(claim ->
                                    assertThat(claim.leaseLeft()).isBetween(Bare.LONG.minusMinutes(1), Bare.LONG));
                }
            }
        }
    }

    @ParameterizedTest
    @EnumSource(Db.class)
    void aRenewalThatWaitedForItsRowPromisesNoMoreThanTheDatabaseKeeps(Db db) throws Exception {
        String url = db.fresh();
        try (Bare holder = new Bare(url, Bare.LONG);
                Connection blocker = DriverManager.getConnection(url)) {
            Claim held = holder.claim("a");
            holder.send(ENQUEUE, held);
            Db.sql(blocker, "BEGIN", "SELECT id FROM holdfast_session FOR UPDATE");
            CompletableFuture<Outcome> renewal = CompletableFuture.supplyAsync(() -> holder.renew(held));
            Thread.sleep(400);
            Db.sql(blocker, "COMMIT");

            long promised = ((Outcome.Kept) renewal.exceptionally(blockedTooLong -> holder.renew(held))
                            .join())
                    .expiresAt();
            Duration kept = holder.store.claims(held.name()).join().get(0).leaseLeft();
            assertThat(Duration.ofNanos(promised - System.nanoTime())).isLessThan(kept.plusMillis(5));
        }
    }
}
