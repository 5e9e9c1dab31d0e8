package dev.holdfast.client;

import dev.holdfast.BackendInfo;
import dev.holdfast.Capability;
import dev.holdfast.DistributedLock;
import dev.holdfast.DistributedReadWriteLock;
import dev.holdfast.Election;
import dev.holdfast.Finding;
import dev.holdfast.LockClient;
import dev.holdfast.LockConfigException;
import dev.holdfast.LockEvent;
import dev.holdfast.LockInfo;
import dev.holdfast.RunOnce;
import dev.holdfast.SingleFlight;
import dev.holdfast.StoreStatus;
import dev.holdfast.StripedLock;
import dev.holdfast.config.Scope;
import dev.holdfast.config.UseCase;
import dev.holdfast.local.Events;
import dev.holdfast.local.HoldOptions;
import dev.holdfast.local.LockSpec;
import dev.holdfast.local.LockTable;
import dev.holdfast.recipes.LeaderElection;
import dev.holdfast.recipes.MultiLock;
import dev.holdfast.recipes.NameLock;
import dev.holdfast.recipes.ReadWritePair;
import dev.holdfast.recipes.RunOnceJob;
import dev.holdfast.recipes.SingleFlightLoad;
import dev.holdfast.recipes.Stripes;
import dev.holdfast.runtime.EngineLoop;
import dev.holdfast.runtime.Futures;
import dev.holdfast.runtime.Headroom;
import dev.holdfast.runtime.Scheduler;
import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Name;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Sends each name to its use case's lock table, and makes each kind of lock. */
public final class Client implements LockClient {
    private static final int MOST_PERMITS = 10_000;
    private static final int MOST_NAMES = 1_000;
    private static final int MOST_STRIPES = 65_536;
    private static final Duration LONGEST_PERIOD = Duration.ofDays(366);

    private final Scheduler scheduler;
    private final EngineLoop loop;
    private final Events events;
    private final Connector connector;
    private final List<LockTable> tables;
    private final Set<LeaderElection> elections = ConcurrentHashMap.newKeySet();
    private final AtomicBoolean closed = new AtomicBoolean();

    Client(List<UseCase> useCases, Scheduler scheduler) {
        this.scheduler = scheduler;
        this.loop = new EngineLoop(scheduler);
        this.events = new Events(scheduler);
        try {
            this.connector = new Connector(useCases, loop, events);
        } catch (RuntimeException | Error e) {
            scheduler.close();
            throw e;
        }
        this.tables = connector.tables();
    }

    private LockTable table(Name name) {
        ensureOpen();
        for (LockTable table : tables) {
            if (table.context().useCase().scope().contains(name.text())) {
                table.context().checkName(name);
                return table;
            }
        }
        throw new LockConfigException("No use case serves lock " + name
                + ". Add it to a use case's names, or set holdfast.url for all other names.");
    }

    private void ensureOpen() {
        // Work that is finishing under a hold may still name its lock again, to re-enter it.
        if (closed.get() && tables.stream().allMatch(table -> table.holdCount() == 0)) {
            throw LockTable.closed();
        }
    }

    private NameLock lock(String text, Mode mode, boolean fair, @Nullable Capability needed) {
        Name name = Name.of(text);
        LockTable table = table(name);
        BackendInfo backend = table.context().store().settings().info();
        if (needed != null && !backend.capabilities().contains(needed)) {
            throw new LockConfigException("Lock " + name + " needs the capability " + needed + ", which the "
                    + backend.name() + " backend lacks. Give its name to a use case on another store.");
        }
        return new NameLock(table, new LockSpec(name, mode, fair, HoldOptions.DEFAULT));
    }

    @Override
    public NameLock lock(String name) {
        return lock(name, Mode.EXCLUSIVE, false, null);
    }

    @Override
    public DistributedLock fairLock(String name) {
        return lock(name, Mode.EXCLUSIVE, true, Capability.FAIR);
    }

    @Override
    public DistributedReadWriteLock readWriteLock(String name) {
        return new ReadWritePair(lock(name, Mode.SHARED, false, null), lock(name));
    }

    @Override
    public DistributedLock semaphore(String name, int permits) {
        return lock(name, new Mode(counted("permits", permits, MOST_PERMITS)), false, Capability.SEMAPHORE);
    }

    @Override
    public DistributedLock lockAll(Collection<String> names) {
        Set<String> sorted = new TreeSet<>(names);
        counted("names", sorted.size(), MOST_NAMES);
        return new MultiLock(sorted.stream().map(this::lock).toList(), HoldOptions.DEFAULT);
    }

    @Override
    public StripedLock striped(String name, int stripes) {
        return new Stripes(this::lock, name, counted("stripes", stripes, MOST_STRIPES));
    }

    private static int counted(String what, int count, int most) {
        if (count < 1 || count > most) {
            throw new IllegalArgumentException(
                    "The number of " + what + " must be from 1 to " + most + ", but is " + count);
        }
        return count;
    }

    @Override
    public RunOnce runOnce(String name, Duration atLeast) {
        if (atLeast.isNegative() || atLeast.compareTo(LONGEST_PERIOD) > 0) {
            throw new IllegalArgumentException("The at-least period must be from zero to 366 days, but is " + atLeast);
        }
        return new RunOnceJob(lock(name), atLeast);
    }

    @Override
    public SingleFlight singleFlight(String name) {
        return new SingleFlightLoad(lock(name));
    }

    @Override
    public Election elect(String name, String candidate, Election.Listener listener) {
        Headroom.require();
        LeaderElection election = new LeaderElection(this, lock(name), candidate, listener, elections::remove);
        elections.add(election);
        if (closed.get()) {
            throw LockTable.closed();
        }
        election.stand();
        return election;
    }

    private Inspector inspector(LockTable table) {
        if (closed.get()) {
            throw LockTable.closed();
        }
        return new Inspector(table.context().deciding().getFirst());
    }

    @Override
    public Optional<LockInfo> inspect(String text) {
        Name name = Name.of(text);
        return inspector(table(name)).inspect(name);
    }

    @Override
    public List<LockInfo> list(String prefix) {
        List<LockInfo> found = new ArrayList<>();
        scan(prefix, found::add);
        found.sort(Comparator.comparing(LockInfo::name));
        return Collections.unmodifiableList(found);
    }

    @Override
    public void scan(String prefix, Consumer<? super LockInfo> action) {
        Scope wanted =
                new Scope(List.of(prefix.isEmpty() ? "*" : Name.of(prefix).text() + "*"), List.of());
        for (LockTable table : tables) {
            if (table.context().useCase().scope().overlaps(wanted)) {
                inspector(table).scan(prefix, table.context().useCase().scope(), action);
            }
        }
    }

    @Override
    public boolean forceRelease(String text, long token) {
        Name name = Name.of(text);
        return inspector(table(name)).forceRelease(name, token);
    }

    @Override
    public List<StoreStatus> status() {
        return tables.stream().map(table -> loop.call(table::status)).toList();
    }

    @Override
    public Map<String, List<Finding>> diagnose() {
        Map<String, List<Finding>> findings = new LinkedHashMap<>();
        tables.forEach(table -> findings.put(
                table.context().useCase().name(),
                inspector(table).diagnose(table.context().useCase().scope())));
        return findings;
    }

    @Override
    public void addListener(Consumer<? super LockEvent> listener) {
        events.add(listener);
    }

    @Override
    public void close() {
        if (!closed.compareAndSet(false, true)) {
            return;
        }
        long since = scheduler.nanoTime();
        List.copyOf(elections).forEach(LeaderElection::resign);
        Thread closer = Thread.currentThread();
        List<CompletableFuture<Void>> holdsClosed = loop.call(
                () -> tables.stream().map(table -> table.stopWaiters(closer)).toList());
        CompletableFuture<?>[] emptied = new CompletableFuture<?>[tables.size()];
        for (int i = 0; i < emptied.length; i++) {
            long closeWait =
                    tables.get(i).context().useCase().store().closeWait().toNanos();
            scheduler.await(holdsClosed.get(i), since + closeWait - scheduler.nanoTime());
            emptied[i] = loop.call(tables.get(i)::stopHolders);
        }
        CompletableFuture<Void> all = CompletableFuture.allOf(emptied);
        if (all.isDone()) {
            disconnect();
        } else {
            Futures.after(all, () -> scheduler.callback(this::disconnect));
        }
    }

    private void disconnect() {
        connector.close();
        events.flush();
        scheduler.close();
    }

    @Override
    public String toString() {
        return "LockClient"
                + tables.stream().map(table -> table.context().store()).toList();
    }
}
