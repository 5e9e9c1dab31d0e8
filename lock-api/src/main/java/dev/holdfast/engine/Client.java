package dev.holdfast.engine;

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

/** Sends each name to its use case's route, and makes each kind of lock. */
final class Client implements LockClient {
    private static final int MOST_PERMITS = 10_000;
    private static final int MOST_NAMES = 1_000;
    private static final int MOST_STRIPES = 65_536;
    private static final Duration LONGEST_PERIOD = Duration.ofDays(366);

    final Scheduler scheduler;
    private final Events events;
    private final List<Lifecycle> lifecycles = new ArrayList<>();
    private final List<Route> routes = new ArrayList<>();
    private final Set<Candidacy> candidacies = ConcurrentHashMap.newKeySet();
    private final AtomicBoolean closed = new AtomicBoolean();

    Client(List<UseCase> useCases, Scheduler scheduler) {
        this.scheduler = scheduler;
        this.events = new Events(scheduler);
        Guard guard = new Guard();
        List<Session> sessions = new ArrayList<>();
        try {
            for (UseCase useCase : useCases) {
                Lifecycle lifecycle = new Lifecycle(useCase, scheduler, guard, events);
                sessions.addAll(lifecycle.connect());
                lifecycles.add(lifecycle);
            }
        } catch (RuntimeException e) {
            lifecycles.forEach(Lifecycle::disconnect);
            scheduler.close();
            throw e;
        }
        lifecycles.forEach(lifecycle -> routes.add(lifecycle.start(sessions)));
        // Until a roll is read, names are mirrored in its store. That is safe, so a slow read does not fail the start.
        sessions.forEach(session -> scheduler.await(guard.get(session::showMirrors), session.link.timeoutNanos));
    }

    private Route route(Name name) {
        ensureOpen();
        for (Route route : routes) {
            if (route.useCase.scope().contains(name.text())) {
                for (Session session : route.claims.sessions()) {
                    session.link.store.checkName(name);
                }
                return route;
            }
        }
        throw new LockConfigException("No use case serves lock " + name
                + ". Add it to a use case's names, or set holdfast.url for all other names.");
    }

    private void ensureOpen() {
        // Work that is finishing under a hold may still name its lock again, to re-enter it.
        if (closed.get() && routes.stream().allMatch(route -> route.guard.get(route::holders) == 0)) {
            throw Route.closed();
        }
    }

    private NameLock lock(String text, Mode mode, boolean fair, @Nullable Capability needed) {
        Name name = Name.of(text);
        Route route = route(name);
        BackendInfo backend = route.link.settings.info();
        if (needed != null && !backend.capabilities().contains(needed)) {
            throw new LockConfigException("Lock " + name + " needs the capability " + needed + ", which the "
                    + backend.name() + " backend lacks. Give its name to a use case on another store.");
        }
        return new NameLock(this, route, new Ask(name, mode, fair, HoldTerms.USUAL));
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
        return new MultiLock(this, sorted.stream().map(this::lock).toList(), HoldTerms.USUAL);
    }

    @Override
    public StripedLock striped(String name, int stripes) {
        return new Stripes(this, name, counted("stripes", stripes, MOST_STRIPES));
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
        Name key = Name.of(name);
        return new ScheduledRun(lock(name), route(key), key, atLeast);
    }

    @Override
    public SingleFlight singleFlight(String name) {
        return new Flight(lock(name));
    }

    @Override
    public Election elect(String name, String candidate, Election.Listener listener) {
        Candidacy candidacy = new Candidacy(this, name, candidate, listener);
        candidacies.add(candidacy);
        if (closed.get()) {
            throw Route.closed();
        }
        candidacy.stand();
        return candidacy;
    }

    void forget(Candidacy candidacy) {
        candidacies.remove(candidacy);
    }

    private Inspector inspector(Route route) {
        if (closed.get()) {
            throw Route.closed();
        }
        return new Inspector(route.guard.get(route.claims::deciding).get(0));
    }

    @Override
    public Optional<LockInfo> inspect(String text) {
        Name name = Name.of(text);
        return inspector(route(name)).inspect(name);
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
        for (Route route : routes) {
            if (route.useCase.scope().overlaps(wanted)) {
                inspector(route).scan(prefix, route.useCase.scope(), action);
            }
        }
    }

    @Override
    public boolean forceRelease(String text, long token) {
        Name name = Name.of(text);
        return inspector(route(name)).forceRelease(name, token);
    }

    @Override
    public List<StoreStatus> status() {
        return routes.stream().map(route -> route.guard.get(route::status)).toList();
    }

    @Override
    public Map<String, List<Finding>> diagnose() {
        Map<String, List<Finding>> findings = new LinkedHashMap<>();
        routes.forEach(
                route -> findings.put(route.useCase.name(), inspector(route).diagnose(route.useCase.scope())));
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
        List.copyOf(candidacies).forEach(Candidacy::resign);
        lifecycles.forEach(Lifecycle::stopWaiters);
        CompletableFuture<?>[] closing =
                lifecycles.stream().map(lifecycle -> lifecycle.close(since)).toArray(CompletableFuture<?>[]::new);
        Stages.after(CompletableFuture.allOf(closing), () -> {
            events.flush();
            scheduler.close();
        });
    }

    @Override
    public String toString() {
        return "LockClient" + routes.stream().map(route -> route.link).toList();
    }
}
