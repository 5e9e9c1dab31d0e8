package dev.holdfast.cli;

import static dev.holdfast.cli.Cli.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.tck.FaultProxy;
import dev.holdfast.testbed.PostgresServer;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RunIT {
    private static final Duration WAIT = Duration.ofMinutes(2);
    private static final String SHORT_LEASE = "-Dholdfast.lease=3s";

    /**
     * A shell with a child, a grandchild that ignores SIGTERM, an orphan in a process group of its own, and an orphan
     * in a session of its own that has cleared its environment.
     */
    private static final String TREE = """
            sleep 300 & echo $! >> pids
            sh -c 'trap "" TERM; sleep 300 & echo $! >> pids; echo $$ >> pids; wait' &
            bash -c 'set -m; sleep 300 & echo $! >> pids'
            setsid -f env -i sh -c 'echo $$ >> pids; exec sleep 300'
            trap 'echo tidied; exit 0' TERM
            echo $$ >> pids
            wait
            """;

    private static PostgresServer server;
    private static LockClient locks;

    @RegisterExtension
    final Cli cli = new Cli();

    @BeforeAll
    static void start() {
        server = PostgresServer.start();
        locks = LockClient.connect(server.url());
    }

    @AfterAll
    static void stop() {
        locks.close();
        server.close();
    }

    @BeforeEach
    void configure() {
        cli.environment.put("HOLDFAST_URL", server.url());
    }

    @AfterEach
    void endSurvivors() {
        survivors().forEach(pid -> ProcessHandle.of(Long.parseLong(pid)).ifPresent(ProcessHandle::destroyForcibly));
    }

    @Test
    void passesOnInputOutputArgumentsTokenAndExitCode() throws IOException {
        String script = "printf '%s|' \"$HOLDFAST_TOKEN\" \"$@\"; cat; echo oops >&2; exit 7";
        Files.writeString(cli.file("daily"), "not arguments");
        Cli.Run run =
                cli.start("run", "@daily", "--", "sh", "-c", script, "sh", "a b", "$(id)", "--wait", "--", "@daily");

        long token = Long.parseLong(run.awaitOutput("@daily|").out().split("\\|", -1)[0]);
        assertThat(locks.inspect("@daily").orElseThrow().holders())
                .singleElement()
                .satisfies(holder -> {
                    assertThat(holder.token()).isEqualTo(token);
                    assertThat(holder.pid()).isEqualTo(run.process().pid());
                });

        assertThat(run.input("typed").exits(7).out()).isEqualTo(token + "|a b|$(id)|--wait|--|@daily|typed");
        assertThat(run.notes()).containsExactly("oops");
        assertThat(locks.inspect("@daily")).isEmpty();
    }

    @Test
    void busyLockExits75AndNamesItsHolder() throws InterruptedException {
        try (Hold hold = locks.lock("-busy").label("deploy 7").acquire(WAIT)) {
            assertThat(cli.run("run", "--", "-busy", "--", "touch", "ran").fails(75))
                    .contains(
                            "'-busy' is busy",
                            "pid " + ProcessHandle.current().pid(),
                            "'deploy 7'",
                            "token " + hold.token());
        }
        assertThat(cli.file("ran")).doesNotExist();
    }

    @Test
    void waitsItsTurnAndASignalWithdrawsAWait() throws InterruptedException {
        Cli.Run patient;
        try (Hold hold = locks.lock("queue").acquire(WAIT)) {
            patient = cli.start("run", "queue", "--wait", "2m", "--", "echo", "my turn");
            Cli.Run stopped = cli.start("run", "queue", "--wait", "2m", "--", "touch", "ran");
            eventually(() -> waiters("queue") == 2);
            stopped.process().destroy();
            stopped.exits(143);
            assertThat(waiters("queue")).isEqualTo(1);
            assertThat(patient.awaitOutput("Waiting for 'queue'").out()).isEmpty();
            hold.ensureValid();
        }
        assertThat(patient.exits(0).out()).isEqualTo("my turn\n");
        assertThat(cli.file("ran")).doesNotExist();
    }

    @Test
    void commandThatCannotStartExitsAsInAShellAndFreesTheLock() throws IOException {
        assertThat(cli.run("run", "absent", "--", "./no-such").fails(127)).contains("'./no-such'");
        Files.writeString(cli.file("text"), "");
        assertThat(cli.run("run", "absent", "--", "./text").fails(126)).contains("'./text'");
        assertThat(locks.inspect("absent")).isEmpty();
    }

    @Test
    void signalEndsTheWholeTreeBeforeTheRelease() {
        Cli.Run run = cli.start("run", "signalled", "--kill-after", "2s", "--", "sh", "-c", TREE);
        CompletableFuture<List<String>> survivors = survivorsAtNextGrant("signalled");
        run.process().destroy();
        assertThat(survivors.join()).isEmpty();
        assertThat(run.exits(143).out()).isEqualTo("tidied\n");
    }

    @Test
    void commandKilledByASignalLeavesNothingBehind() {
        Cli.Run run = cli.start("run", "shot", "--kill-after", "0", "--", "sh", "-c", TREE);
        CompletableFuture<List<String>> survivors = survivorsAtNextGrant("shot");
        run.process()
                .children()
                .filter(child -> pids().contains(Long.toString(child.pid())))
                .forEach(ProcessHandle::destroyForcibly);
        assertThat(survivors.join()).isEmpty();
        run.exits(137);
    }

    @Test
    void forcedReleaseEndsTheWholeTreeBeforeARivalIsGranted() {
        Cli.Run run = cli.start("run", "forced", "--", "sh", "-c", TREE);
        CompletableFuture<List<String>> survivors = survivorsAtNextGrant("forced");
        long token = locks.inspect("forced").orElseThrow().holders().get(0).token();
        assertThat(locks.forceRelease("forced", token)).isTrue();
        assertThat(survivors.join()).isEmpty();
        assertThat(run.fails(76)).contains("'forced'", "force-released");
    }

    @Test
    void partitionEndsTheWholeTreeBeforeARivalIsGranted() {
        try (FaultProxy proxy = FaultProxy.to(server.address())) {
            cli.environment.put("HOLDFAST_URL", server.url().replace(server.address(), proxy.endpoint()));
            Cli.Run run = cli.start("run", "cut", "--", "sh", "-c", TREE);
            CompletableFuture<List<String>> survivors = survivorsAtNextGrant("cut");
            proxy.cut();
            assertThat(survivors.join()).isEmpty();
            assertThat(run.exits(76).err()).doesNotContain(PostgresServer.PASSWORD);
        }
    }

    @Test
    void treeDoesNotOutliveAKilledHoldfast() {
        Cli.Run run = cli.start("run", "killed", SHORT_LEASE, "--", "sh", "-c", TREE);
        CompletableFuture<List<String>> survivors = survivorsAtNextGrant("killed");
        run.process().destroyForcibly();
        assertThat(survivors.join()).isEmpty();
        eventually(() -> run.err().contains("its command was killed"));
    }

    @Test
    void treeDoesNotOutliveHoldfastsProcessGroup() {
        Cli.Run run = runAsGroupLeader("group");
        CompletableFuture<List<String>> survivors = survivorsAtNextGrant("group");
        signal("KILL", -run.process().pid());
        assertThat(survivors.join()).isEmpty();
    }

    @Test
    void treeDoesNotOutliveAFrozenHoldfast() {
        Cli.Run run = runAsGroupLeader("frozen");
        CompletableFuture<List<String>> survivors = survivorsAtNextGrant("frozen");
        signal("STOP", -run.process().pid());
        assertThat(survivors.join()).isEmpty();
        signal("CONT", -run.process().pid());
        assertThat(run.exits(76).err()).contains("its command was killed");
    }

    /** As if someone killed every process by one of these names. */
    @ParameterizedTest
    @ValueSource(strings = {"java|holdfast", "."})
    @Tag("long")
    void treeDoesNotOutliveItsWatchdog(String victims) {
        String name = "watchdog " + victims;
        Cli.Run run = cli.start("run", name, SHORT_LEASE, "--", "sh", "-c", TREE);
        CompletableFuture<List<String>> survivors = survivorsAtNextGrant(name);
        List<ProcessHandle> watchdog = run.process()
                .descendants()
                .filter(process -> !pids().contains(Long.toString(process.pid())))
                .filter(process -> Pattern.compile(victims)
                        .matcher(process.info().commandLine().orElse(""))
                        .find())
                .toList();
        assertThat(watchdog).isNotEmpty();
        watchdog.forEach(ProcessHandle::destroyForcibly);
        if (!victims.equals(".")) {
            run.process().destroyForcibly();
        }
        assertThat(survivors.join()).isEmpty();
        run.exits(137);
    }

    @Test
    @Tag("long")
    void commandMayRunForManyLeasesAndLeaveABackgroundProcess() {
        String script = "sleep 300 & echo $! >> pids; sleep 7";
        Cli.Run run = cli.run("run", "long", SHORT_LEASE, "--", "sh", "-c", script);
        assertThat(run.exits(0).notes()).isEmpty();
        assertThat(survivors()).hasSize(1);
    }

    /** As a shell or a supervisor would start it. {@code timeout} then moves the command to another process group. */
    private Cli.Run runAsGroupLeader(String name) {
        return cli.exec(
                "setsid",
                Cli.JAVA,
                "-XX:TieredStopAtLevel=1",
                "-jar",
                Cli.JAR.toString(),
                "run",
                name,
                SHORT_LEASE,
                "--",
                "timeout",
                "300",
                "sh",
                "-c",
                TREE);
    }

    private void signal(String signal, long target) {
        cli.exec("sh", "-c", "kill -s $0 -- $1", signal, Long.toString(target)).exits(0);
    }

    private static int waiters(String name) {
        return locks.inspect(name).orElseThrow().waiters().size();
    }

    /** Waits until the tree is whole, and queues a rival that looks for the tree as soon as it is granted. */
    private CompletableFuture<List<String>> survivorsAtNextGrant(String name) {
        eventually(() -> survivors().size() == 6);
        CompletableFuture<List<String>> seen =
                locks.lock(name).callAsync(WAIT, hold -> CompletableFuture.completedFuture(survivors()));
        eventually(() -> waiters(name) == 1);
        return seen;
    }

    private List<String> pids() {
        return Cli.read(cli.file("pids")).lines().toList();
    }

    /** A zombie has no command. */
    private List<String> survivors() {
        return pids().stream()
                .filter(pid -> ProcessHandle.of(Long.parseLong(pid))
                        .flatMap(process -> process.info().command())
                        .isPresent())
                .toList();
    }
}
