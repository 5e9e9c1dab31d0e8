package dev.holdfast.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/**
 * A command and all that it started. A process whose parent has died is no longer a descendant, so on Linux those are
 * found by the {@link Mark} that they inherit. A process group would not do: it takes the terminal from the command,
 * and shells make groups of their own.
 */
final class ProcessTree {
    private static final long POLL_NANOS = 20_000_000;
    private static final Duration PATIENCE = Duration.ofSeconds(3);

    /** Parents come before their children, so that a shell is dead before it can see its child die and go on. */
    private final Set<ProcessHandle> members;

    private final Mark mark;

    ProcessTree(List<ProcessHandle> roots, Mark mark) {
        this.members = new LinkedHashSet<>(roots);
        this.mark = mark;
    }

    /**
     * Returns when every process is dead. They get SIGTERM, then SIGKILL once {@code grace} is over or the lock is no
     * longer held. An interrupt does not end the wait.
     */
    void end(Duration grace, BooleanSupplier stillLocked) {
        long start = System.nanoTime();
        if (stillLocked.getAsBoolean() && refresh()) {
            members.forEach(ProcessHandle::destroy);
            while (since(start).compareTo(grace) < 0 && stillLocked.getAsBoolean() && refresh()) {
                pause();
            }
        }
        start = System.nanoTime();
        boolean told = false;
        while (refresh()) {
            members.forEach(ProcessHandle::destroyForcibly);
            if (!told && since(start).compareTo(PATIENCE) > 0) {
                Terminal.note("Waiting for processes that SIGKILL did not end: " + members);
                told = true;
            }
            pause();
        }
    }

    /** Finds new members, forgets dead ones, and says whether any is left. */
    private boolean refresh() {
        // Members that die during the search may have forked first, so only a search that starts empty proves the end.
        members.removeIf(ProcessTree::isDead);
        addDescendants(List.copyOf(members));
        List<ProcessHandle> orphans = ProcessHandle.allProcesses()
                .filter(process -> !members.contains(process) && mark.isOn(process))
                .toList();
        members.addAll(orphans);
        addDescendants(orphans);
        return !members.isEmpty();
    }

    private void addDescendants(List<ProcessHandle> parents) {
        Set<ProcessHandle> found = new LinkedHashSet<>();
        for (ProcessHandle parent : parents) {
            if (!found.contains(parent)) {
                parent.descendants().filter(process -> !isDead(process)).forEach(found::add);
            }
        }
        members.addAll(found);
    }

    /** The JDK counts a zombie as alive, and in a container with no init process nobody ever reaps one. */
    private static boolean isDead(ProcessHandle process) {
        String status = proc(process, "status");
        return !process.isAlive() || (status.contains("\nState:\tZ") && status.contains("\nThreads:\t1\n"));
    }

    /** One of Linux's files on a process; empty if the process is gone or another user's, and on other systems. */
    static String proc(ProcessHandle process, String file) {
        try {
            return Files.readString(Path.of("/proc", Long.toString(process.pid()), file), ISO_8859_1);
        } catch (IOException e) {
            return "";
        }
    }

    private static Duration since(long start) {
        return Duration.ofNanos(System.nanoTime() - start);
    }

    private static void pause() {
        Thread.interrupted(); // a signal changes nothing now, and Shutdown remembers it
        LockSupport.parkNanos(POLL_NANOS);
    }
}
