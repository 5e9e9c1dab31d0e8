package dev.holdfast.session;

import dev.holdfast.LockConfigException;
import dev.holdfast.LockException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.claim.ClaimHandle;
import dev.holdfast.claim.ClaimRequest;
import dev.holdfast.claim.ClaimSource;
import dev.holdfast.config.UseCase;
import dev.holdfast.runtime.EngineLoop;
import dev.holdfast.runtime.Futures;
import dev.holdfast.spi.Name;
import dev.holdfast.store.ControlRecord;
import dev.holdfast.store.RegisteredClient;
import dev.holdfast.store.StoreConnection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One client's use of one store. It ties together the claims, their heartbeat, the registration that they depend on, and
 * the reads that check the store's identity, and it decides when a claim may be sent or granted. Unless a method says
 * that it blocks, it runs in the engine loop.
 */
public final class Session implements ClaimSource {
    /** Says why a client may not be granted anything, given its store's control record. */
    public interface Admission {
        /** Null if it may. */
        @Nullable
        String refusal(ControlRecord control);
    }

    private final StoreConnection connection;
    private final EngineLoop loop;
    private final ClaimTable claims;
    private final ControlWatch control;
    private final ClientListWatch clientList;
    private final Registration registration;
    private final Heartbeat heartbeat;
    private final TokenWatch tokens;
    private final TokenProbe probe;
    private final ReplacementGrace grace;
    private final RoutingAgreement routing;
    private final Outage outage;
    private final Runnable onRenewalFailure;
    private final CompletableFuture<Void> firstRegistered = new CompletableFuture<>();
    private final CompletableFuture<Void> mirrorsShown = new CompletableFuture<>();

    /** New claims that wait for the registration, or for other clients to mirror their names. */
    private final Set<StoreClaim> unsent = new LinkedHashSet<>();

    private Admission admission = _ -> null;
    private @Nullable String refusal;
    private boolean leaving;

    /** Whether this client has been registered at this address. Until then it is a newcomer, and waits for no old store. */
    private boolean wasRegistered;

    /**
     * A session that has yet to {@link #register}.
     *
     * @param description what the client adds to its claim on the client list
     */
    public Session(
            UseCase useCase,
            StoreConnection connection,
            ControlRecord first,
            String description,
            Runnable onRenewalFailure) {
        this.connection = connection;
        this.loop = connection.loop();
        this.onRenewalFailure = onRenewalFailure;
        this.outage = new Outage(connection, () -> firstRegistered.isDone() && !leaving);
        this.claims = new ClaimTable(connection, new Grants());
        this.tokens = new TokenWatch(useCase, connection);
        this.probe = new TokenProbe(claims);
        this.grace = new ReplacementGrace(connection);
        this.routing = new RoutingAgreement(useCase.scope(), claims::hasClaimsIn);
        this.control = new ControlWatch(connection, first, new ControlReads());
        this.clientList = new ClientListWatch(connection, this::clientListRead, this::clientListFailed);
        this.heartbeat = new Heartbeat(claims, control::read, this::renewed);
        String details = connection.details() + "&" + description;
        this.registration =
                new Registration(claims, clientList, control, () -> details + routing.details(), new Registrations());
        connection.listen(new StoreNotices(claims, control, heartbeat));
    }

    /**
     * Takes the place of a session that a failure of the loop has ended. The client still remembers its tokens, and still
     * waits for the holds of a store that was replaced, before that failure or since.
     */
    public void succeed(Session failed) {
        wasRegistered = true;
        tokens.inherit(failed.tokens);
        grace.inherit(failed.grace);
        if (failed.control().isReplacedBy(control())) {
            tokens.storeWasReplaced();
            outage.noteReplacement(grace.start(loop.now()));
        }
    }

    /** Starts the ticks, and blocks until the client is registered. */
    public void register() {
        loop.repeat(connection.tickNanos(), connection::isAttached, this::tick);
        loop.submit(registration::ensure);
        if (!loop.scheduler().await(firstRegistered, 2 * connection.timeoutNanos())) {
            throw Futures.rethrown(loop.call(outage::latest));
        }
        Futures.result(firstRegistered);
    }

    /** Applies a rule to a fresh control record and to all later ones. It blocks, and throws if the rule refuses. */
    public void admit(Admission rule) {
        CompletableFuture<@Nullable LockException> verdict = new CompletableFuture<>();
        loop.submit(() -> {
            admission = rule;
            control.refresh(() -> verdict.complete(refusal()));
        });
        LockException refused = connection.<@Nullable LockException>await(verdict);
        if (refused != null) {
            throw refused;
        }
    }

    /** The session's store. Any thread may ask. */
    public StoreConnection connection() {
        return connection;
    }

    /** The control record as it was last read. Any thread may ask. */
    public ControlRecord control() {
        return control.current();
    }

    /** Runs {@code then} after a read of the control record that was sent after this call. */
    public void refreshControl(Runnable then) {
        control.refresh(then);
    }

    @Override
    public ClaimHandle open(ClaimRequest request, ClaimHandle.Listener listener) {
        long now = loop.now();
        Name name = request.name();
        StoreClaim claim = claims.create(
                request, routing.isDisputed(name) ? RivalCheck.ofOwnClaim(connection, name, listener) : listener);
        LockException refused = refusal != null ? refusal() : grace.refusal(now);
        LockException cause = refused == null && claims.isBackedUp() ? claims.trouble(name, now) : refused;
        if (cause != null) {
            loop.submit(() -> claim.fail(cause));
        } else if (registration.isValid(now) && routing.admits(name)) {
            claims.enter(claim);
        } else {
            unsent.add(claim);
            registration.updateDetails();
        }
        return claim;
    }

    private void sendUnsent() {
        for (StoreClaim claim : List.copyOf(unsent)) {
            if (routing.admits(claim.name())) {
                unsent.remove(claim);
                claims.enter(claim);
            }
        }
    }

    private @Nullable LockException refusal() {
        return refusal == null ? null : new LockConfigException(refusal);
    }

    @Override
    public @Nullable LockException trouble(Name name, long now) {
        LockException trouble = claims.trouble(name, now);
        if (trouble == null && !registration.isValid(now)) {
            return outage.latest();
        }
        if (trouble == null && !routing.admits(name)) {
            return new LockUnavailableException(
                    "another client of " + connection + " sends this name to another store,"
                            + " and has yet to mirror it here. Give every node the same use cases, and move names with migrate-to");
        }
        return trouble;
    }

    @Override
    public LockException lapse() {
        return outage.lapse();
    }

    @Override
    public boolean isAvailable(long now) {
        return registration.isValid(now) && !outage.isOngoing() && refusal == null && grace.refusal(now) == null;
    }

    @Override
    public List<StoreConnection> deciding() {
        return List.of(connection);
    }

    /** Fails the claims that wait for a store which does not answer, so that they can be made elsewhere. */
    public void failStranded(long now) {
        for (StoreClaim claim :
                Stream.concat(claims.waiting().stream(), unsent.stream()).toList()) {
            LockException trouble = claim.name().isReserved() ? null : trouble(claim.name(), now);
            if (trouble != null) {
                claim.fail(trouble);
            }
        }
    }

    /** Shows on the client list that this client locks some names in another store. */
    public void add(Mirror mirror) {
        routing.add(mirror);
    }

    /** Completes when the client list has been read with this client's mirrors on it. */
    public CompletableFuture<Void> showMirrors() {
        if (!routing.hasMirrors()) {
            return CompletableFuture.completedFuture(null);
        }
        registration.updateDetails();
        return mirrorsShown;
    }

    private void tick() {
        long now = loop.now();
        unsent.removeIf(StoreClaim::isOver);
        claims.timeOutBatches(now);
        registration.expire(now);
        claims.tick(now);
        if (leaving) {
            return;
        }
        if (!tokens.hasFallen() && (grace.refusal(now) == null || !firstRegistered.isDone())) {
            registration.ensure();
        }
        if (registration.isRegistered()) {
            registration.updateDetails();
        }
        clientList.tick(now, clientListInterval());
        control.retry();
        heartbeat.tick(now);
    }

    /** A client that mirrors reads as often as it renews, because others wait for it to notice them. */
    private long clientListInterval() {
        if (!registration.isRegistered()) {
            return Long.MAX_VALUE;
        }
        if (!unsent.isEmpty()) {
            return connection.leaseNanos() / 100;
        }
        return routing.hasMirrors() || !routing.isSettled() ? connection.leaseNanos() / 5 : connection.leaseNanos();
    }

    private void clientListRead(List<RegisteredClient> clients) {
        grace.saw(clients, control);
        clients.stream().filter(registration::isSelf).forEach(self -> routing.review(self, clients));
        if (routing.hasMirrors() && routing.isSettled()) {
            mirrorsShown.complete(null);
        }
        registration.updateDetails();
        if (registration.isRegistered()) {
            sendUnsent();
        }
    }

    private void clientListFailed(LockException cause) {
        if (!registration.isRegistered()) {
            outage.noteFailure(cause);
        }
    }

    private void renewed(boolean answered, @Nullable LockException failure) {
        if (answered) {
            registration.extend(loop.now());
            if (registration.isRegistered()) {
                outage.end();
            }
        }
        if (failure != null) {
            outage.noteFailure(failure);
            heartbeat.hurry();
            onRenewalFailure.run();
        }
    }

    /** Whether the store has answered of late, so that a close may wait for it. */
    public boolean answers() {
        return claims.trouble(RegisteredClient.LIST, loop.now()) == null;
    }

    /** Leaves the client list. The result completes when the store has none of this session's claims. */
    public CompletableFuture<Void> leave() {
        leaving = true;
        registration.leave();
        return claims.whenEmptied();
    }

    /** Sends and hears nothing more, makes every grant invalid, and lets go of callers who wait for a release. */
    public void stop() {
        connection.detach();
        registration.endLease();
        claims.stop();
    }

    private final class Grants implements GrantGate {
        @Override
        public long tokenFloor() {
            return tokens.floor();
        }

        /** While tokens are too low the client stays off the client list, which lets an operator raise them. */
        @Override
        public void tokensFellTo(long storeToken) {
            tokens.fellTo(storeToken);
            String tooLow = tokens.review(control());
            refusal = tooLow == null ? refusal : tooLow;
            claims.failAll(
                    tooLow == null
                            ? new LockUnavailableException(connection + " was restored or rebuilt")
                            : new LockConfigException(tooLow));
        }

        @Override
        public @Nullable LockException admit(Name name, long storeToken) {
            tokens.saw(storeToken);
            return name.isReserved() ? null : refusal();
        }

        @Override
        public @Nullable RegistrationLease leaseFor(Name name) {
            return name.isReserved() ? RegistrationLease.ENDLESS : registration.lease();
        }

        @Override
        public void whenIdentified(Runnable then) {
            control.whenIdentified(then);
        }

        @Override
        public long handOut(Name name, long storeToken) {
            long token = control().tokenOf(name.text(), storeToken);
            tokens.handOut(token);
            return token;
        }

        @Override
        public LockException lapse() {
            return outage.lapse();
        }
    }

    private final class Registrations implements Registration.Listener {
        @Override
        public void listed(long validUntil) {
            heartbeat.follow(validUntil);
        }

        @Override
        public void registered() {
            wasRegistered = true;
            outage.endByRegistering();
            sendUnsent();
            firstRegistered.complete(null);
        }

        @Override
        public void failed(LockException cause) {
            outage.noteFailure(cause);
            if (cause instanceof LockConfigException) {
                firstRegistered.completeExceptionally(cause);
            }
            ended(cause);
        }

        @Override
        public void lapsed() {
            ended(outage.noteLapse());
        }

        private void ended(LockException cause) {
            List.copyOf(unsent).forEach(claim -> claim.fail(cause));
            claims.expire(loop.now());
        }
    }

    private final class ControlReads implements ControlWatch.Reader {
        @Override
        public void read(List<String> revoked, long sentAt) {
            // Revoked holds end before this read extends the registration: forceRelease counts on that.
            for (String id : revoked) {
                claims.ifPresent(id, claim -> claim.fail(new LockUnavailableException("it was force-released")));
            }
            String tooLow = tokens.review(control());
            refusal = tooLow == null ? admission.refusal(control()) : tooLow;
            if (tooLow != null && !leaving) {
                probe.send();
            }
            registration.controlRead(sentAt, loop.now());
        }

        @Override
        public void replaced() {
            tokens.storeWasReplaced();
            LockException cause = wasRegistered
                    ? grace.start(loop.now())
                    : new LockUnavailableException(connection + " was replaced or has lost its data");
            outage.noteReplacement(cause);
            claims.failAll(cause);
        }

        @Override
        public void failed(LockException cause) {
            outage.noteFailure(cause);
            heartbeat.hurry();
            if (cause instanceof LockConfigException) {
                refusal = cause.getMessage();
            }
        }
    }
}
