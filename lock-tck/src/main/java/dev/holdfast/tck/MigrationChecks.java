package dev.holdfast.tck;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.BackendInfo;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.Migration;
import dev.holdfast.spi.Backend;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.Request;
import dev.holdfast.spi.Request.Action;
import dev.holdfast.spi.StoreConfig;
import dev.holdfast.tck.Check.Stage;
import dev.holdfast.tck.Network.Fault;
import dev.holdfast.tck.Trial.Remote;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Tokens rise when locks move to or from the store. */
final class MigrationChecks {
    private MigrationChecks() {}

    /** A migration draws one token from its source, and relies on this for all the other names. */
    @Check(rule = Rule.FENCING)
    static void busyNameIsNoFurtherAheadOfANewOneThanTheStatedSkew(Trial t) throws Exception {
        BareClient bare = t.bare(0);
        long used = 0;
        for (int i = 0; i < 10; i++) {
            Claim busy = bare.claim(t.name);
            used = bare.acquire(busy).token() + Outcome.Granted.PASSES;
            bare.send(new Request(Action.RELEASE, busy, used));
        }
        Claim fresh = bare.claim(t.name + "new");
        long drawn = bare.acquire(fresh).token();
        bare.send(Action.RELEASE, fresh);
        assertThat(used - drawn).as("how far the busy name is ahead").isLessThanOrEqualTo(bare.store.tokenSkew());
    }

    @Check(rule = Rule.FENCING, stage = Stage.WAITING)
    static void tokensRiseWhenTheTargetOfAMigrationLosesItsData(Trial t) throws Exception {
        String target = "tck-" + Subject.unique();
        Tap tap = new Tap(t.subject.backend);
        t.subject.connect(t.subject.builder(target, tap)).close();
        BareClient eraser = t.own(new BareClient(t.subject.backend, tap.config()));
        List<Long> tokens = migrateTo(tap.config(), t);
        Remote survivor = t.remote(target);
        for (int i = 0; i < 20; i++) {
            tokens.add(token(t, survivor.client()));
        }

        survivor.network().impose(Fault.REFUSE);
        eraser.deleteEverything();
        LockClient newcomer = t.own(t.subject.connect(target));
        // Nothing that the newcomer can reach knows of the earlier tokens, until the survivor is back.
        long alone = token(t, newcomer);
        survivor.network().heal();
        tokens.add(token(t, survivor.client()));
        assertThat(tokens.getLast()).as("the survivor's next token").isGreaterThan(alone);
        tokens.add(token(t, newcomer));
        assertThat(tokens).isSorted().doesNotHaveDuplicates();
    }

    /** Moves a new namespace's locks to {@code target}, and returns a token from before the cutover and one from after. */
    private static List<Long> migrateTo(StoreConfig target, Trial t) throws Exception {
        LockClient.Builder bridged = t.subject
                .builder("tck-" + Subject.unique(), new Tap(new WithTarget(t.subject.backend, target)))
                .set("holdfast.migrate-to", WithTarget.SCHEME + "://target");
        List<Long> tokens = new ArrayList<>();
        try (LockClient node = t.subject.connect(bridged);
                Migration migration = bridged.migration("default")) {
            tokens.add(token(t, node));
            assertThat(migration.cutover(_ -> {}).phase()).isEqualTo(Migration.Phase.ACTIVE);
            tokens.add(token(t, node));
        }
        return tokens;
    }

    private static long token(Trial t, LockClient client) throws Exception {
        Hold hold = Time.get(client.lock(t.name).acquireAsync(Time.ENDLESS));
        // A client that finds its store changed loses the hold that it has just then. Its token counts all the same.
        Time.get(hold.closeAsync().exceptionally(_ -> null));
        return hold.token();
    }

    /** Gives another namespace a URL of its own, which not every backend's syntax allows. */
    private record WithTarget(Backend backend, StoreConfig target) implements Backend {
        static final String SCHEME = "tck";

        @Override
        public BackendInfo info() {
            BackendInfo info = backend.info();
            Set<String> schemes = new HashSet<>(info.schemes());
            schemes.add(SCHEME);
            return new BackendInfo(info.name(), schemes, info.consistency(), info.capabilities(), info.options());
        }

        @Override
        public LockStore open(StoreConfig config, LockStore.Listener listener) {
            boolean isTarget = config.scheme().equals(SCHEME);
            return backend.open(isTarget ? BareClient.renamed(target, config.clientId()) : config, listener);
        }
    }
}
