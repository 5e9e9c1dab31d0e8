package dev.holdfast.tck;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockConfigException;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.Request.Action;
import dev.holdfast.tck.Check.Stage;
import dev.holdfast.tck.Network.Fault;
import dev.holdfast.tck.OtherStore.Address;

/** A client's address comes to lead to a store that knows nothing of the holds in the old one. */
final class IdentityChecks {
    /** More than the hand-offs that a few grants leave room for. */
    private static final long TOKEN_MARGIN = 1_000_000_000;

    private IdentityChecks() {}

    @Check(rule = Rule.LOSS_FIRST, stage = Stage.WAITING)
    static void holderLosesFirstWhenTheAddressLeadsToAnEmptyStore(Trial t) throws Exception {
        OtherStore other = OtherStore.of(t.subject);
        // Its servers are ready for Holdfast, whichever check comes first.
        t.subject.connect(other.builder("tck-" + Subject.unique())).close();
        String namespace = "tck-" + Subject.unique();
        Address holder = other.address(namespace);
        Address rival = other.address(namespace);
        Contest contest = new Contest(t, holder.route(), rival.route());
        contest.holder.network().impose(Fault.CUT);
        rival.move().run();
        long floor = contest.highestToken() + TOKEN_MARGIN;
        Hold successor = contest.awaitSuccessor(() -> other.builder(namespace).raiseTokens("default", floor));
        if (t.bare(0).store.hasOneSequence()) {
            assertThat(successor.token()).isGreaterThan(contest.highestToken());
        }
        holder.move().run();
        contest.assertBothRecover(successor);
    }

    @Check(rule = Rule.LOSS_FIRST, stage = Stage.WAITING)
    static void holderLosesFirstWhenTheAddressLeadsToAStoreWithHigherTokens(Trial t) throws Exception {
        OtherStore other = OtherStore.of(t.subject);
        String namespace = "tck-" + Subject.unique();
        Address holder = other.address(namespace);
        Address rival = other.address(namespace);
        Contest contest = new Contest(t, holder.route(), rival.route());
        long floor = contest.highestToken() + TOKEN_MARGIN;
        other.builder(namespace).raiseTokens("default", floor);
        contest.holder.network().impose(Fault.CUT);
        rival.move().run();
        Hold successor = contest.awaitSuccessor(IdentityChecks::tokensAreHighEnough);
        assertThat(successor.token()).isGreaterThan(floor);
        holder.move().run();
        contest.assertBothRecover(successor);
    }

    @Check(rule = Rule.LOSS_FIRST, stage = Stage.WAITING)
    static void holderLosesFirstWhenTheStoreComesBackEmpty(Trial t) throws Exception {
        String namespace = "tck-" + Subject.unique();
        Tap tap = new Tap(t.subject.backend);
        t.subject.connect(t.subject.builder(namespace, tap)).close();
        BareClient eraser = t.own(new BareClient(t.subject.backend, tap.config()));
        Contest contest = new Contest(t, t.subject.route(namespace), t.subject.route(namespace));
        contest.holder.network().impose(Fault.REFUSE);
        contest.rival.network().impose(Fault.REFUSE);
        eraser.deleteEverything();
        contest.rival.network().heal();
        Hold successor = contest.awaitSuccessor(IdentityChecks::tokensAreHighEnough);
        assertThat(successor.token()).isGreaterThan(contest.highestToken());
        contest.holder.network().heal();
        contest.assertBothRecover(successor);
    }

    /** Without this, the engine would find another store only at its next heartbeat, and could grant before that. */
    @Check(rule = Rule.LOSS_FIRST, stage = Stage.WAITING)
    static void storeAsksForAResyncBeforeAnotherServerGrants(Trial t) throws Exception {
        OtherStore other = OtherStore.of(t.subject);
        t.subject.connect(other.builder(t.namespace())).close();
        t.take(t.a().lock(t.name));
        Address address = other.address(t.namespace());
        Subject.Route route = address.route();
        t.own(route.network());
        t.subject.connect(route.builder()).close();
        BareClient bare =
                t.own(new BareClient(route.tap().backend(), route.tap().config()));
        int before = bare.resyncs();
        address.move().run();
        Time.await("the other store grants the name", () -> isGranted(bare, bare.claim(t.name)));
        assertThat(bare.resyncs()).as("calls of Listener.resync").isGreaterThan(before);
    }

    @Check(rule = Rule.EXCLUSION, stage = Stage.WAITING)
    static void urlThatListsServersOfTwoStoresIsRefused(Trial t) {
        OtherStore other = OtherStore.of(t.subject);
        String namespace = "tck-" + Subject.unique();
        // Where independent servers vote, it is this client's list that the other contradicts.
        LockClient running = t.own(t.subject.connect(namespace));
        t.subject.connect(other.builder(namespace)).close();
        assertThatThrownBy(
                        () -> t.subject.connect(other.builderForBoth(namespace)).close())
                .isInstanceOf(LockConfigException.class);
        assertThat(running.status().getFirst().available()).isTrue();
    }

    private static boolean isGranted(BareClient bare, Claim claim) {
        try {
            Outcome outcome = bare.send(Action.TRY, claim);
            if (outcome instanceof Outcome.Granted) {
                return true;
            }
            bare.send(Action.RELEASE, claim);
            return false;
        } catch (Exception reconnecting) {
            return false;
        }
    }

    private static void tokensAreHighEnough() {
        throw new AssertionError("The client asked for tokens to be raised that were above all that it had seen");
    }
}
