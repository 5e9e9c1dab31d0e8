package dev.holdfast.engine;

import static java.util.Objects.requireNonNull;

import dev.holdfast.LockConfigException;
import dev.holdfast.LockEvent;
import dev.holdfast.config.StoreSettings;
import dev.holdfast.config.UseCase;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Connects one use case, drives its clock, and closes it. */
final class Lifecycle {
    private static final long MOST_TICK_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    private final UseCase useCase;
    private final Scheduler scheduler;
    private final Events events;
    private final Guard guard;
    private final List<Link> links = new ArrayList<>();
    private final List<Session> sessions = new CopyOnWriteArrayList<>();
    private final CompletableFuture<Void> holdsClosed = new CompletableFuture<>();
    private final CompletableFuture<Void> idle = new CompletableFuture<>();
    private volatile @Nullable Claims claims;
    private volatile @Nullable Route route;
    private volatile boolean stopped;

    Lifecycle(UseCase useCase, Scheduler scheduler, Guard guard, Events events) {
        this.guard = guard;
        this.useCase = useCase;
        this.scheduler = scheduler;
        this.events = events;
    }

    /** Blocks until the use case is registered in its stores. If it throws, nothing is left open. */
    List<Session> connect() {
        try {
            Link source = link(useCase.store());
            StoreSettings target = useCase.target();
            claims = target == null ? alone(source) : bridged(source, link(target));
            return sessions;
        } catch (RuntimeException e) {
            disconnect();
            throw e;
        }
    }

    /** Starts locking, once {@code all} of the client's sessions are connected. */
    Route start(List<Session> all) {
        Claims home = requireNonNull(claims);
        Route started = new Route(useCase, guard, guard.get(() -> MirroredClaims.of(useCase, home, all)), events);
        route = started;
        return started;
    }

    private Link link(StoreSettings settings) {
        Link link = Link.open(settings, scheduler);
        links.add(link);
        return link;
    }

    private Claims alone(Link link) {
        Session session = register(link, link.updateControl(control -> control), "", "");
        session.admit(control -> MoveRules.refusalAlone(useCase, control));
        return session;
    }

    private Claims bridged(Link source, Link target) {
        Control from = source.updateControl(control -> control);
        Control to = target.updateControl(control -> control);
        MoveRules rules = new MoveRules(useCase, source, target);
        rules.existing(from, to);
        Session first = register(source, from, from.id(), to.id());
        Session second = register(target, to, from.id(), to.id());
        return new Bridge(rules, rules.join(), first, second);
    }

    private Session register(Link link, Control control, String sourceId, String targetId) {
        link.checkOneCluster();
        Runnable onFailure = () -> events.emit(useCase, LockEvent.Type.RENEWAL_FAILED, "", "", 0);
        Session session = new Session(
                useCase, link, guard, control, Member.describe(useCase, link, sourceId, targetId), onFailure);
        sessions.add(session);
        if (sessions.size() == 1) {
            tickLater();
        }
        session.register();
        Footing mine = Footing.of(link);
        for (Member member : link.members(useCase.scope())) {
            String conflict = mine.conflictWith(member.footing(), link.settings.info());
            if (conflict != null) {
                throw new LockConfigException("This client and another (" + Member.list(List.of(member))
                        + ") would not exclude each other on " + link + ". " + conflict);
            }
        }
        return session;
    }

    private void tickLater() {
        long lease = sessions.stream().mapToLong(s -> s.link.leaseNanos).min().orElseThrow();
        scheduler.schedule(Math.min(MOST_TICK_NANOS, lease / 40), () -> {
            if (!stopped) {
                tickLater();
                guard.run(this::tick);
            }
        });
    }

    private void tick() {
        long now = scheduler.nanoTime();
        Route connected = route;
        if (connected == null) {
            sessions.forEach(session -> session.tick(now));
        } else {
            connected.claims.tick(now);
            connected.tick(now);
        }
    }

    /** The first step of closing: waiters fail, and no more are taken. */
    void stopWaiters() {
        Route connected = requireNonNull(route);
        Thread closer = Thread.currentThread();
        guard.run(() -> {
            // The closing thread's own holds cannot end while it waits for them.
            long own = connected.tenures().stream()
                    .filter(tenure -> tenure.isOpen() && tenure.owner == closer)
                    .count();
            Runnable watcher = () -> {
                if (connected.holders() <= own) {
                    guard.later(() -> holdsClosed.complete(null));
                }
                if (connected.isIdle()) {
                    guard.later(() -> idle.complete(null));
                }
            };
            connected.stopWaiters(watcher);
            watcher.run();
        });
    }

    /**
     * The second step, counted from {@code since}. Holds that outlast the close-wait are lost, but their threads may still
     * be working, so their claims stay for one more lease. The result completes when the stores are closed.
     */
    CompletableFuture<Void> close(long since) {
        Route connected = requireNonNull(route);
        scheduler.await(holdsClosed, since + useCase.store().closeWait().toNanos() - scheduler.nanoTime());
        boolean abandoned = guard.get(() -> {
            connected.tenures().forEach(tenure -> tenure.lose("its client was closed", Tenure.Linger.INDEFINITELY));
            return !connected.isIdle();
        });
        if (!abandoned) {
            disconnect();
            return CompletableFuture.completedFuture(null);
        }
        scheduler.schedule(
                connected.link.leaseNanos,
                () -> guard.run(() -> connected.tenures().forEach(Tenure::letGo)));
        return idle.thenRunAsync(this::disconnect, scheduler::callback);
    }

    void disconnect() {
        long now = scheduler.nanoTime();
        for (Session session : sessions) {
            boolean answers = guard.get(() -> session.batcher.trouble(Member.ROLL, now) == null);
            scheduler.await(guard.get(session::leave), answers ? session.link.timeoutNanos : Route.OVERTIME_NANOS);
        }
        stopped = true;
        guard.run(() -> sessions.forEach(Session::stop));
        links.forEach(Link::close);
    }
}
