package dev.holdfast.tck;

import dev.holdfast.LockClient;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Phaser;

/** The healthy clients and the child JVMs that the checks of one run share. Each is made when it is first used. */
final class Shared implements AutoCloseable {
    final String namespace = "tck-" + Subject.unique();

    /** Kills the victim when every check that uses it is ready. */
    final Phaser crash;

    /** Pauses the sleeper when every check that uses it is ready, and resumes it likewise. */
    final Phaser pause;

    private final Subject subject;
    private final Tap firstTap;
    private final Map<String, CompletableFuture<?>> made = new ConcurrentHashMap<>();
    private final Cleanup cleanup = new Cleanup();

    Shared(Subject subject, List<Case> checks) {
        this.subject = subject;
        this.firstTap = new Tap(subject.backend);
        this.crash =
                meeting(checks, Check.Stage.CRASH, () -> peer(Peer.Role.VICTIM).kill(), () -> {});
        this.pause = meeting(
                checks,
                Check.Stage.PAUSE,
                () -> peer(Peer.Role.SLEEPER).pause(),
                () -> peer(Peer.Role.SLEEPER).resume());
    }

    private static Phaser meeting(List<Case> checks, Check.Stage stage, Runnable first, Runnable second) {
        return new Phaser(
                (int) checks.stream().filter(check -> check.stage() == stage).count()) {
            @Override
            protected boolean onAdvance(int phase, int parties) {
                if (parties > 0) {
                    (phase == 0 ? first : second).run();
                }
                return parties == 0;
            }
        };
    }

    LockClient client(int index) {
        return once(
                LockClient.class,
                "client" + index,
                () -> index == 0 ? subject.connect(subject.builder(namespace, firstTap)) : subject.connect(namespace));
    }

    BareClient bare(int index) {
        return once(BareClient.class, "bare" + index, () -> {
            client(0);
            return new BareClient(subject.backend, firstTap.config());
        });
    }

    Peer peer(Peer.Role role) {
        return once(Peer.class, role.name(), () -> Peer.start(subject, namespace, role));
    }

    private <T extends AutoCloseable> T once(Class<T> type, String key, Callable<T> factory) {
        return type.cast(made.computeIfAbsent(key, absent -> Time.spawn(() -> cleanup.add(factory.call())))
                .join());
    }

    @Override
    public void close() {
        cleanup.close();
        made.clear();
    }
}
