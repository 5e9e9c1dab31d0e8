package dev.holdfast.redis;

import dev.holdfast.Finding;
import dev.holdfast.redis.Topology.Answer;
import dev.holdfast.spi.Batches;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.Request;
import dev.holdfast.spi.StoreConfig;
import dev.holdfast.spi.StoredClaim;
import dev.holdfast.spi.StoredRecord;
import dev.holdfast.spi.Turn;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Claims on a Redis primary. A batch is one script for each slot, and the script keeps the queue: a release grants to
 * the next live waiter and tells its client's {@link Inbox}. {@link Topology} says whose answers count, and from when.
 */
final class RedisStore implements LockStore {
    /** All names draw from one counter, and a holder can pass its grant on this many times with a token of its own. */
    static final long TOKEN_SKEW = Outcome.Granted.PASSES + 1;

    private final StoreConfig config;
    private final Loop loop;
    private final Options options;
    private final Layout layout;
    private final Scripts scripts;
    private final Topology topology;
    private final AddressWatch addresses;
    private final QueueGrants grants;
    private final Inbox inbox;
    private final RLockWatch rlocks;
    private final KeyScan scan;
    private final long lease;

    /** Heartbeats carry it, so a primary that lost its last writes learns of it before it grants again. */
    private final AtomicLong highestToken = new AtomicLong();

    private RedisStore(StoreConfig config, Listener listener, Loop loop) {
        Object borrowed = config.connection();
        Target target = borrowed == null ? Target.ofUrl(loop, config) : Borrowed.target(loop, config, borrowed);
        this.config = config;
        this.loop = loop;
        options = Options.of(config);
        layout = new Layout(config.namespace(), target.kind().equals("cluster"), config.nativeLayout());
        scripts = new Scripts(config, options, layout, target);
        topology = target.topology(options, scripts, listener::resync);
        addresses = new AddressWatch(config, loop, options, topology::followAddresses);
        int home = layout.slot(Name.reserved("clients"));
        grants = new QueueGrants(listener);
        inbox = new Inbox(loop, () -> topology.owner(home), grants, topology::trusts);
        rlocks = new RLockWatch(loop, listener, layout.cluster());
        scan = new KeyScan(layout, topology::primaries, 0);
        lease = config.lease().toNanos();
    }

    static LockStore open(StoreConfig config, Listener listener) {
        return Loop.open(loop -> new RedisStore(config, listener, loop).connect());
    }

    private LockStore connect() {
        topology.open();
        // One shard that is down must not keep a client from the others.
        Poll<Duration> graces = Poll.atOpening(topology.primaries(), this::graceLeft, poll -> !poll.answers.isEmpty());
        Futures.await(inbox.open());
        // The engine is about to refuse a URL that lists several deployments, which is not worth a wait.
        if (Set.copyOf(topology.clusters().values()).size() <= 1) {
            Grace.waitOut(config, Collections.max(graces.answers.values()));
        }
        return this;
    }

    private CompletableFuture<Duration> graceLeft(Node node) {
        return Batches.all(layout.buckets().stream()
                        .filter(slot -> topology.owner(slot) == node)
                        .map(slot -> scripts.probe(node, slot).thenApply(Scripts.Probe::graceLeft))
                        .toList())
                .thenApply(each -> each.stream().max(Duration::compareTo).orElse(Duration.ZERO));
    }

    @Override
    public CompletableFuture<List<Outcome>> apply(List<Request> batch) {
        List<Step> steps = new ArrayList<>(batch.size());
        for (Request request : batch) {
            grants.sending(request);
            steps.add(new Step(Step.letterOf(request.action()), request.claim(), 0));
        }
        return addresses.beforeClaims().thenCompose(checked -> run(steps, Scripts.floorOf(batch)));
    }

    @Override
    public CompletableFuture<List<Outcome>> renew(List<Claim> claims) {
        inbox.follow(topology.primaries());
        return Futures.inChunks(
                claims,
                chunk -> CompletableFuture.allOf(
                                addresses.beforeRenewal(),
                                topology.beforeRenewal(
                                        layout.lockSlot(chunk.get(0).name())))
                        .thenCompose(asked -> run(
                                chunk.stream()
                                        .map(claim -> new Step(Step.RENEW, claim, grants.tokenOf(claim.id())))
                                        .toList(),
                                highestToken.get())));
    }

    private CompletableFuture<List<Outcome>> run(List<Step> steps, long floor) {
        if (!layout.cluster()) {
            return run(0, steps, floor);
        }
        Map<Integer, List<Integer>> indexesBySlot = new HashMap<>();
        for (int i = 0; i < steps.size(); i++) {
            int slot = layout.lockSlot(steps.get(i).claim().name());
            indexesBySlot.computeIfAbsent(slot, absent -> new ArrayList<>()).add(i);
        }
        Outcome[] outcomes = new Outcome[steps.size()];
        List<CompletableFuture<Boolean>> parts = new ArrayList<>();
        indexesBySlot.forEach((slot, indexes) ->
                parts.add(run(slot, indexes.stream().map(steps::get).toList(), floor)
                        .handle((part, error) -> {
                            for (int i = 0; i < indexes.size(); i++) {
                                outcomes[indexes.get(i)] =
                                        error == null ? part.get(i) : new Outcome.Failed(Futures.cause(error));
                            }
                            return true;
                        })));
        return Batches.all(parts).thenApply(done -> Arrays.asList(outcomes));
    }

    private CompletableFuture<List<Outcome>> run(int slot, List<Step> steps, long floor) {
        long leaseStart = addresses.leaseStart();
        return topology.send(slot, node -> scripts.steps(node, slot, steps, floor))
                .thenApply(answer -> {
                    long expiresAt = (answer.asOf() - leaseStart < 0 ? answer.asOf() : leaseStart) + lease;
                    List<Outcome> outcomes = new ArrayList<>(steps.size());
                    for (Step step : steps) {
                        outcomes.add(outcome(step, answer, outcomes.size(), expiresAt));
                    }
                    return outcomes;
                });
    }

    private Outcome outcome(Step step, Answer<Reply> answer, int index, long expiresAt) {
        Node node = answer.node();
        Claim claim = step.claim();
        if (!answer.reply().isNumber(index)) {
            String error = answer.reply().text(index);
            boolean neverOurs = step.letter() == Step.RELEASE && error.contains("WRONGTYPE");
            return neverOurs ? Outcome.GONE : new Outcome.Failed(node.dialer.explain(node.address, error));
        }
        long code = answer.reply().number(index);
        if (code > highestToken.get()) {
            highestToken.accumulateAndGet(code, Math::max);
        }
        if (code == Step.GONE || (code == Step.WAITING && step.number() > 0)) {
            return Outcome.GONE;
        } else if (code > 0 && step.letter() != Step.RENEW && step.letter() != Step.UPDATE) {
            if (step.letter() == Step.CHECK) {
                grants.note(claim.id(), code);
            }
            return new Outcome.Granted(code, expiresAt);
        } else if (code == Step.IN_GRACE) {
            return scripts.inGrace();
        } else if (code == Step.AFTER_EVICTION) {
            return scripts.afterEviction();
        } else if (code < Step.MISMATCH) {
            return new Turn.Mismatch(claim.mode().code(), (int) (Step.MISMATCH - code)).outcome(claim.name());
        } else if (code == Step.BEHIND_RLOCK) {
            rlocks.wakeOnUnlock(node, layout.lockKey(claim.name()), claim.id());
        } else if (code == Step.RLOCKS_TURN) {
            rlocks.wakeAfterTurn(claim.id());
        } else if (code == Step.WAITING && layout.cluster()) {
            inbox.expectFrom(node);
        }
        return new Outcome.Kept(expiresAt);
    }

    @Override
    public CompletableFuture<List<StoredClaim>> claims(Name name) {
        return topology.send(layout.lockSlot(name), node -> scripts.list(node, name))
                .thenApply(answer ->
                        answer.reply().stream().map(Scripts.Listed::stored).toList());
    }

    @Override
    public CompletableFuture<Page> names(String prefix, @Nullable String cursor) {
        return scan.page(Layout.LOCK, prefix, cursor);
    }

    @Override
    public CompletableFuture<@Nullable StoredRecord> read(Name key) {
        return record(key)
                .<@Nullable StoredRecord>thenApply(reply ->
                        reply.size() == 0 ? null : new StoredRecord(key, reply.text(0), Scripts.left(reply.number(1))));
    }

    @Override
    public CompletableFuture<List<StoredRecord>> records() {
        return scan.records(this::read);
    }

    @Override
    public CompletableFuture<Boolean> compareAndSet(
            Name key, @Nullable String expected, @Nullable String value, @Nullable Duration life) {
        return record(key, Scripts.wrap(expected), Scripts.wrap(value), Scripts.life(life))
                .thenApply(reply -> reply.number(0) == 1);
    }

    private CompletableFuture<Reply> record(Name key, String... arguments) {
        return topology.send(layout.slot(key), node -> scripts.record(node, key, arguments))
                .thenApply(Answer::reply);
    }

    @Override
    public Assumptions assumptions() {
        return new Assumptions(List.of(), options.grace());
    }

    @Override
    public Duration lease() {
        return config.lease();
    }

    /** Each slot of a Cluster has a counter of its own, on its own node's clock. */
    @Override
    public long tokenSkew() {
        return layout.cluster() ? LockStore.super.tokenSkew() : TOKEN_SKEW;
    }

    @Override
    public CompletableFuture<Map<String, String>> clusters() {
        return CompletableFuture.completedFuture(topology.clusters());
    }

    /** Redis runs one batch while this client answers the callers of the other. */
    @Override
    public int maxInFlight() {
        return 2;
    }

    @Override
    public int lane(Name name) {
        return layout.cluster() ? Math.max(0, topology.primaries().indexOf(topology.owner(layout.lockSlot(name)))) : 0;
    }

    @Override
    public void checkName(Name name) {
        layout.check(name);
    }

    @Override
    public CompletableFuture<List<Finding>> diagnose() {
        return Diagnosis.of(topology.primaries(), options, Finding.Level.ERROR);
    }

    @Override
    public void close() {
        loop.close();
    }
}
