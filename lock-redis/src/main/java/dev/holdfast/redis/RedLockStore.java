package dev.holdfast.redis;

import dev.holdfast.Finding;
import dev.holdfast.redis.Ballot.Ticket;
import dev.holdfast.redis.Scripts.Listed;
import dev.holdfast.redis.Scripts.Probe;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.Request;
import dev.holdfast.spi.StoreConfig;
import dev.holdfast.spi.StoredClaim;
import dev.holdfast.spi.StoredRecord;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Claims on a majority of independent servers, which all get each step at once. {@link Ballot} has the rules. */
final class RedLockStore implements LockStore {
    private final StoreConfig config;
    private final Listener listener;
    private final Loop loop;
    private final Options options;
    private final Scripts scripts;
    private final Quorum quorum;
    private final AddressWatch addresses;
    private final QuorumRecords records;
    private final KeyScan scan;
    private final long lease;

    /** It belongs to the loop, as ballots do, so steps reach every server in the order in which they were decided. */
    private final Map<String, Ticket> tickets = new HashMap<>();

    /** The servers' clock less this client's, in microseconds. It orders waiters, and decides nothing else. */
    private volatile long clockOffset;

    private RedLockStore(StoreConfig config, Listener listener, Loop loop) {
        Layout layout = new Layout(config.namespace(), false, false);
        this.config = config;
        this.listener = listener;
        this.loop = loop;
        options = Options.of(config);
        Target target = Target.ofUrl(loop, config);
        scripts = new Scripts(config, options, layout, target);
        quorum = new Quorum(target, options, listener::resync);
        addresses = new AddressWatch(config, loop, options, this::followAddresses);
        records = new QuorumRecords(config, loop, quorum, scripts);
        scan = new KeyScan(layout, () -> quorum.nodes, quorum.spare());
        lease = config.lease().toNanos();
    }

    static LockStore open(StoreConfig config, Listener listener) {
        return Loop.open(loop -> new RedLockStore(config, listener, loop).connect());
    }

    private LockStore connect() {
        Poll<Probe> poll = Poll.atOpening(
                quorum.nodes, node -> scripts.probe(node, 0), some -> some.answers.size() >= quorum.majority);
        setClock(poll.answers.values().stream().mapToLong(Probe::micros).max().orElseThrow());
        Futures.await(
                quorum.ask(node -> new Inbox(loop, () -> node, listener, (via, id) -> false).open(), all -> false));
        List<Duration> graces =
                poll.answers.values().stream().map(Probe::graceLeft).sorted().toList();
        // Servers of two stores: the majority may have just replaced the others, and would not know their holds.
        boolean mixed = !options.grace().isZero() && Futures.await(records.spanSeveralStores());
        Grace.waitOut(config, mixed ? options.grace() : graces.get(quorum.majority - 1));
        return this;
    }

    private CompletableFuture<?> followAddresses() {
        return CompletableFuture.allOf(quorum.nodes.stream()
                .map(node -> node.followAddress(scripts::leave))
                .toArray(CompletableFuture<?>[]::new));
    }

    @Override
    public CompletableFuture<List<Outcome>> apply(List<Request> batch) {
        return addresses.beforeClaims().thenCompose(checked -> loop.call(() -> begin(batch)));
    }

    private CompletableFuture<List<Outcome>> begin(List<Request> batch) {
        List<Ballot> ballots = new ArrayList<>(batch.size());
        for (Request request : batch) {
            Claim claim = request.claim();
            Ticket ticket = tickets.computeIfAbsent(claim.id(), id -> new Ticket(claim, serverMicros()));
            ticket.claim = claim;
            if (request.action() == Request.Action.RELEASE) {
                tickets.remove(claim.id());
            }
            Ballot ballot = new Ballot(request, ticket, quorum.nodes.size());
            ticket.current = ballot;
            ballots.add(ballot);
        }
        return vote(ballots)
                .thenApply(done -> ballots.stream().map(this::conclude).toList());
    }

    private CompletableFuture<Boolean> vote(List<Ballot> ballots) {
        List<Ballot> open = ballots.stream().filter(Ballot::isOpen).toList();
        if (open.isEmpty()) {
            return CompletableFuture.completedFuture(true);
        }
        long leaseStart = addresses.leaseStart();
        List<Step> steps = open.stream().map(ballot -> ballot.next(leaseStart)).toList();
        long floor = open.stream().mapToLong(Ballot::floor).max().orElse(0);
        return quorum.<Reply>ask(
                        node -> scripts.steps(node, 0, steps, floor),
                        poll -> IntStream.range(0, steps.size())
                                .allMatch(
                                        i -> open.get(i).tally(poll.answers, i).isDecided(quorum.majority)))
                .thenCompose(poll -> {
                    for (int i = 0; i < open.size(); i++) {
                        open.get(i).count(poll.answers, i, leaseStart + lease);
                    }
                    long pause = open.stream()
                            .filter(Ballot::isOpen)
                            .mapToLong(Ballot::pauseMillis)
                            .min()
                            .orElse(0);
                    return pause == 0
                            ? vote(open)
                            : loop.pause(TimeUnit.MILLISECONDS.toNanos(pause)).thenCompose(over -> vote(open));
                });
    }

    private Outcome conclude(Ballot ballot) {
        String id = ballot.request.claim().id();
        Outcome outcome = Objects.requireNonNull(ballot.outcome);
        if (outcome instanceof Outcome.Granted granted && ballot.request.action() != Request.Action.CHECK) {
            setClock(granted.token());
        } else if (outcome instanceof Outcome.Gone) {
            tickets.remove(id);
        } else if (ballot.split) {
            // It backs off for half as long as it has waited.
            long waited = TimeUnit.MICROSECONDS.toNanos(serverMicros() - ballot.ticket.place);
            loop.after(Math.min(lease / 10, Math.max(2_000_000, waited / 2)), () -> listener.wake(id));
        }
        return outcome;
    }

    @Override
    public CompletableFuture<List<Outcome>> renew(List<Claim> claims) {
        return Futures.inChunks(
                claims, chunk -> addresses.beforeRenewal().thenCompose(checked -> loop.call(() -> renewChunk(chunk))));
    }

    private CompletableFuture<List<Outcome>> renewChunk(List<Claim> claims) {
        long leaseStart = addresses.leaseStart();
        List<Renewal> renewals = claims.stream()
                .map(claim -> Renewal.of(claim, tickets.get(claim.id()), leaseStart))
                .toList();
        List<Step> steps = renewals.stream()
                .map(renewal -> new Step(Step.RENEW, renewal.claim(), renewal.token()))
                .toList();
        return quorum.<Reply>ask(node -> scripts.steps(node, 0, steps, 0), poll -> false)
                .thenApply(poll -> {
                    List<Outcome> outcomes = IntStream.range(0, claims.size())
                            .mapToObj(i -> renewals.get(i).outcome(Tally.of(poll.answers.values(), i), quorum, lease))
                            .toList();
                    poll.answers.forEach((node, reply) -> repair(node, reply, renewals, outcomes));
                    return outcomes;
                });
    }

    /** Puts the grants that a majority confirmed back on a server that lacks them, as after its restart. */
    private void repair(Node node, Reply reply, List<Renewal> renewals, List<Outcome> outcomes) {
        List<Step> missing = new ArrayList<>();
        for (int i = 0; i < reply.size(); i++) {
            if (reply.isNumber(i)
                    && reply.number(i) <= 0
                    && renewals.get(i).token() > 0
                    && outcomes.get(i) instanceof Outcome.Kept) {
                // A release drops the ticket before it is sent, so this cannot land after one.
                Ticket ticket = tickets.get(renewals.get(i).claim().id());
                if (ticket != null) {
                    missing.add(new Step(Step.PUT_BACK, ticket.claim, ticket.token));
                }
            }
        }
        if (!missing.isEmpty()) {
            long floor = missing.stream().mapToLong(Step::number).max().orElse(0);
            var _ = scripts.steps(node, 0, missing, floor);
        }
    }

    /**
     * One claim's renewal, by what was known when it was sent. A grant needs a majority that has it as a holder. A
     * waiter needs only a majority that has it at all, which says nothing of a grant that was already being stamped.
     */
    private record Renewal(Claim claim, long token, long from) {
        static Renewal of(Claim claim, @Nullable Ticket ticket, long sentAt) {
            Long stampedAt = ticket == null ? null : ticket.stampedAt;
            long token = ticket == null ? 0 : ticket.token;
            return new Renewal(
                    claim, token, token == 0 && stampedAt != null && stampedAt - sentAt < 0 ? stampedAt : sentAt);
        }

        Outcome outcome(Tally tally, Quorum quorum, long lease) {
            return tally.renewal(claim, token > 0, quorum.nodes.size(), from + lease);
        }
    }

    @Override
    public CompletableFuture<List<StoredClaim>> claims(Name name) {
        return quorum.<List<Listed>>ask(node -> scripts.list(node, name), poll -> false)
                .thenApply(poll -> {
                    // A server that did not answer may have anything.
                    int needed = Math.max(1, poll.answers.size() - quorum.spare());
                    return poll.answers.values().stream()
                            .flatMap(List::stream)
                            .collect(Collectors.groupingBy(
                                    listed -> listed.stored().claim().id()))
                            .values()
                            .stream()
                            .filter(copies -> copies.size() >= needed)
                            .map(copies -> merge(copies, needed))
                            .sorted(Listed.QUEUE_ORDER)
                            .map(Listed::stored)
                            .toList();
                });
    }

    private static Listed merge(List<Listed> copies, int needed) {
        List<Listed> grants =
                copies.stream().filter(copy -> copy.stored().granted()).toList();
        if (grants.size() >= needed) {
            return grants.get(0);
        }
        Listed last = Collections.max(copies, Listed.QUEUE_ORDER);
        return new Listed(
                new StoredClaim(last.stored().claim(), false, 0, last.stored().leaseLeft()), last.place());
    }

    @Override
    public CompletableFuture<Page> names(String prefix, @Nullable String cursor) {
        return scan.page(Layout.LOCK, prefix, cursor);
    }

    @Override
    public CompletableFuture<@Nullable StoredRecord> read(Name key) {
        return records.read(key);
    }

    @Override
    public CompletableFuture<List<StoredRecord>> records() {
        return scan.records(this::read);
    }

    @Override
    public CompletableFuture<Boolean> compareAndSet(
            Name key, @Nullable String expected, @Nullable String value, @Nullable Duration life) {
        return records.compareAndSet(key, expected, value, life);
    }

    @Override
    public Assumptions assumptions() {
        return new Assumptions(
                quorum.nodes.stream().map(node -> node.address.toString()).toList(), options.grace());
    }

    @Override
    public Duration lease() {
        return config.lease();
    }

    @Override
    public long tokenSkew() {
        return RedisStore.TOKEN_SKEW;
    }

    @Override
    public CompletableFuture<List<Finding>> diagnose() {
        return Diagnosis.of(quorum.nodes, options, Finding.Level.WARNING);
    }

    @Override
    public void close() {
        loop.close();
    }

    private long serverMicros() {
        return Math.max(1, config.nanoTime() / 1000 + clockOffset);
    }

    private void setClock(long micros) {
        clockOffset = micros - config.nanoTime() / 1000;
    }
}
