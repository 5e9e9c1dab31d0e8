package dev.holdfast.jdbc;

import static dev.holdfast.spi.Request.Action.CHECK;
import static dev.holdfast.spi.Request.Action.ENQUEUE;
import static dev.holdfast.spi.Request.Action.RELEASE;
import static dev.holdfast.spi.Request.Action.TRY;
import static dev.holdfast.spi.Request.Action.UPDATE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.spi.Claim;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.Request;
import dev.holdfast.spi.StoredClaim;
import dev.holdfast.spi.Turn;
import java.sql.Connection;
import java.sql.DriverManager;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

@ParameterizedClass
@EnumSource(Db.class)
class SqlQueueTest {
    private final Db db;
    private final String url;

    SqlQueueTest(Db db) {
        this.db = db;
        this.url = db.fresh();
    }

    @Test
    void longQueuesOfEveryModeAreDecidedAsTurnDecidesThem() {
        Random random = new Random(7);
        List<List<Mode>> menus = List.of(
                List.of(Mode.EXCLUSIVE),
                List.of(new Mode(30)),
                Stream.concat(Stream.generate(() -> Mode.SHARED).limit(30), Stream.of(Mode.EXCLUSIVE, new Mode(2)))
                        .toList());
        List<List<Claim>> queues =
                Stream.<List<Claim>>generate(ArrayList::new).limit(3).toList();
        try (Bare client = new Bare(url, Bare.LONG)) {
            for (int round = 0; round < 120; round++) {
                List<Claim> joining = new ArrayList<>();
                List<Claim> checked = new ArrayList<>();
                for (int name = 0; name < 3; name++) {
                    List<Claim> queue = queues.get(name);
                    if (round > 0 && random.nextInt(3) == 0) {
                        client.send(RELEASE, queue.remove(random.nextInt(queue.size())));
                    }
                    List<Mode> menu = menus.get(name);
                    queue.add(client.claim("n" + name, menu.get(random.nextInt(menu.size()))));
                    joining.add(queue.get(queue.size() - 1));
                    checked.add(queue.get(random.nextInt(queue.size())));
                }
                assertDecided(queues, joining, client.send(ENQUEUE, joining));
                assertDecided(queues, checked, client.send(CHECK, checked));
            }
            List<StoredClaim> stored = client.store.claims(Name.of("n1")).join();
            assertThat(stored).extracting(StoredClaim::claim).isEqualTo(queues.get(1));
            assertThat(stored).filteredOn(StoredClaim::granted).hasSize(30);
        }
    }

    @Test
    void aWaiterIsToldOfAReleaseAndOfADowngrade() {
        try (Bare first = new Bare(url, Bare.LONG);
                Bare second = new Bare(url, Bare.LONG)) {
            Claim writer = first.claim("a");
            Claim reader = second.claim("a", Mode.SHARED);
            Claim nextWriter = first.claim("a");
            long token = ((Outcome.Granted) first.send(ENQUEUE, writer)).token();
            assertThat(second.send(ENQUEUE, reader)).isInstanceOf(Outcome.Kept.class);
            assertThat(first.send(ENQUEUE, nextWriter)).isInstanceOf(Outcome.Kept.class);

            Claim downgraded = new Claim(writer.name(), writer.id(), Mode.SHARED, "new");
            assertThat(first.send(UPDATE, downgraded)).isInstanceOf(Outcome.Kept.class);
            await().until(() -> second.grants.containsKey(reader.id()));
            first.send(UPDATE, writer);
            assertThat(first.store.claims(writer.name()).join().get(0).claim().mode())
                    .isEqualTo(Mode.SHARED);

            first.send(RELEASE, downgraded);
            assertThat(first.grants).isEmpty();
            second.send(RELEASE, reader);
            await().until(() -> first.grants.containsKey(nextWriter.id()));
            assertThat(first.grants.get(nextWriter.id())).isGreaterThan(token + Outcome.Granted.PASSES);
        }
    }

    @Test
    void aBusyTryWritesNothing() {
        try (Bare client = new Bare(url, Bare.LONG)) {
            long before = ((Outcome.Granted) client.send(TRY, client.claim("a"))).token();
            assertThat(client.send(TRY, client.claim("a"))).isEqualTo(Outcome.GONE);
            long after = ((Outcome.Granted) client.send(TRY, client.claim("b"))).token();
            long next = ((Outcome.Granted) client.send(TRY, client.claim("c"))).token();
            assertThat(after - before).isEqualTo(next - after);
        }
    }

    @Test
    void aNameWhoseRowIsKeptLockedFailsAlone() throws Exception {
        try (Bare client = new Bare(url, Bare.LONG);
                Connection intruder = DriverManager.getConnection(url)) {
            intruder.setAutoCommit(false);
            Db.sql(intruder, Db.lockRow("b"));
            assertThat(client.send(ENQUEUE, List.of(client.claim("a"), client.claim("b"), client.claim("c"))))
                    .hasExactlyElementsOfTypes(Outcome.Granted.class, Outcome.Failed.class, Outcome.Granted.class);
            intruder.commit();
        }
    }

    @Test
    void aReleaseWhoseRowIsKeptLockedFailsAloneInALargeBatch() throws Exception {
        try (Bare client = new Bare(url, Bare.LONG);
                Connection intruder = DriverManager.getConnection(url)) {
            List<Claim> old =
                    IntStream.range(0, 8).mapToObj(i -> client.claim("old" + i)).toList();
            client.send(ENQUEUE, old);
            Db.sql(intruder, "BEGIN", "SELECT 1 FROM holdfast_lock WHERE name = 'default/old3' AND seq = 1 FOR UPDATE");
            List<Request> batch = new ArrayList<>();
            old.forEach(claim -> batch.add(new Request(RELEASE, claim, 0)));
            old.forEach(claim -> batch.add(new Request(ENQUEUE, client.claim("new" + claim.id()), 0)));

            List<Outcome> outcomes = new ArrayList<>(client.store.apply(batch).join());
            assertThat(outcomes.remove(3)).isInstanceOf(Outcome.Failed.class);
            assertThat(outcomes.subList(0, 7)).containsOnly(Outcome.GONE);
            assertThat(outcomes.subList(7, 15)).hasOnlyElementsOfType(Outcome.Granted.class);
            assertThat(Db.count(url, "holdfast_lock WHERE seq > 1")).isEqualTo(9);
        }
    }

    @Test
    void triesInALargeBatchFollowTheReleasesOfTheirNames() {
        try (Bare client = new Bare(url, Bare.LONG)) {
            List<Claim> held = List.of();
            for (int round = 0; round < 10; round++) {
                List<Request> batch = new ArrayList<>();
                held.forEach(claim -> batch.add(new Request(RELEASE, claim, 0)));
                held = IntStream.range(0, 8)
                        .mapToObj(i -> client.claim("n" + i))
                        .toList();
                held.forEach(claim -> batch.add(new Request(TRY, claim, 0)));
                assertThat(client.store.apply(batch).join())
                        .filteredOn(Outcome.Granted.class::isInstance)
                        .hasSize(8);
            }
        }
    }

    @Test
    void aClaimThatWaitedForTheLockRowDrawsItsTokenAfterwards() throws Exception {
        try (Bare slow = new Bare(url, Bare.LONG);
                Bare other = new Bare(url, Bare.LONG);
                Connection blocker = DriverManager.getConnection(url)) {
            slow.send(ENQUEUE, slow.claim("warm"));
            other.send(ENQUEUE, other.claim("warm"));
            Db.sql(blocker, "BEGIN", Db.lockRow("a"));
            var answer = slow.store.apply(List.of(new Request(ENQUEUE, slow.claim("a"), 0)));
            db.awaitBlockedClaim(url);
            long meanwhile = ((Outcome.Granted) other.send(ENQUEUE, other.claim("b"))).token();
            Db.sql(blocker, "ROLLBACK");
            assertThat(((Outcome.Granted) answer.join().get(0)).token()).isGreaterThan(meanwhile);
        }
    }

    @Test
    void aContendedNameLeavesNoRow() {
        try (Bare client = new Bare(url, Bare.LONG)) {
            Claim first = client.claim("a");
            Claim second = client.claim("a");
            client.send(ENQUEUE, first);
            client.send(ENQUEUE, second);
            client.send(RELEASE, first);
            Claim third = client.claim("a");
            assertThat(client.send(ENQUEUE, third)).isInstanceOf(Outcome.Kept.class);
            client.send(RELEASE, List.of(second, third));
            await().until(() -> Db.count(url, "holdfast_lock") == 0);
        }
    }

    @Test
    void aNameThatIsClaimedAgainBeforeItsTidyingLeavesNoRow() {
        try (Bare client = new Bare(url, Bare.LONG)) {
            List<Claim> both = List.of(client.claim("a"), client.claim("a"));
            both.forEach(claim -> client.send(ENQUEUE, claim));
            client.send(RELEASE, both);
            Claim again = client.claim("a");
            assertThat(client.send(ENQUEUE, again)).isInstanceOf(Outcome.Granted.class);
            await().during(Duration.ofMillis(300)).until(() -> Db.count(url, "holdfast_lock") == 2);
            client.send(RELEASE, again);
            await().until(() -> Db.count(url, "holdfast_lock") == 0);
        }
    }

    @Test
    void namesComeInPages() {
        try (Bare client = new Bare(url, Bare.LONG)) {
            for (String prefix : List.of("a%_", "a%_ é", "a%b")) {
                client.send(
                        ENQUEUE,
                        IntStream.range(0, 200)
                                .mapToObj(i -> client.claim(prefix + i))
                                .toList());
            }
            LockStore.Page first = client.store.names("a%_", null).join();
            LockStore.Page second = client.store.names("a%_", first.next()).join();
            assertThat(second.next()).isNull();
            assertThat(Stream.concat(first.names().stream(), second.names().stream()))
                    .doesNotHaveDuplicates()
                    .hasSize(400)
                    .allMatch(name -> name.text().startsWith("a%_"));
        }
    }

    @Test
    void recordsCompareExactlyAndAreSweptWhenTheyExpire() {
        Name key = Name.of("k");
        String large = "'\\ ".repeat(20_000);
        try (Bare client = new Bare(url + db.pick("&useAffectedRows=true", ""), Bare.SHORT)) {
            LockStore store = client.store;
            assertThat(store.compareAndSet(key, null, "v", null).join()).isTrue();
            assertThat(store.compareAndSet(key, null, "w", null).join()).isFalse();
            assertThat(store.compareAndSet(key, "V", "w", null).join()).isFalse();
            assertThat(store.compareAndSet(key, "v ", null, null).join()).isFalse();
            assertThat(store.compareAndSet(key, "v", "v", null).join()).isTrue();
            assertThat(store.compareAndSet(key, "v", large, Duration.ofDays(300_000))
                            .join())
                    .isTrue();
            assertThat(store.read(key).join().value()).isEqualTo(large);
            assertThat(store.compareAndSet(key, large, "x", Duration.ofMillis(1))
                            .join())
                    .isTrue();
            await().until(() -> Db.count(url, "holdfast_record") == 0);
        }
    }

    private static void assertDecided(List<List<Claim>> queues, List<Claim> claims, List<Outcome> outcomes) {
        for (int name = 0; name < queues.size(); name++) {
            List<Claim> queue = queues.get(name);
            Turn turn = Turn.of(queue.stream().map(Claim::mode).toList(), queue.indexOf(claims.get(name)));
            assertThat(outcomes.get(name))
                    .isInstanceOf(turn instanceof Turn.Go ? Outcome.Granted.class : Outcome.Kept.class);
        }
    }
}
