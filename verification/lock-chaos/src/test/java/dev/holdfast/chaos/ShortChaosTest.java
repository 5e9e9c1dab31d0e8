package dev.holdfast.chaos;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.tck.chaos.Event;
import dev.holdfast.tck.chaos.History;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class ShortChaosTest {
    private static final Path OUT = Path.of("target", "histories");

    @Test
    void oneDeploymentOfEachStoreBreaksNoPromise() throws Exception {
        run("--only", "redis-sentinel,zookeeper,etcd,postgres", "--faults", "36");
    }

    @Test
    @Tag("long")
    void theOtherDeploymentsBreakNoPromise() throws Exception {
        run(
                "--only",
                "redis-cluster,zookeeper-ensemble,etcd-cluster,mariadb,pgbouncer,redis,redlock-5,redlock-3",
                "--faults",
                "72",
                "--at-once",
                "4");
    }

    @Test
    @Tag("long")
    void redisBreaksNoPromiseWhenItIsReplacedOrMovedOrEvicts() throws Exception {
        run(
                "--only",
                "redis,redlock-3,redis-sentinel,redis-cluster",
                "--with",
                "replace server,move address,evict keys",
                "--faults",
                "28");
        for (String setup : List.of("redis", "redlock-3")) {
            assertThat(faultsOf(setup)).contains(Servers.REPLACE, Servers.MOVE, Servers.EVICT);
        }
        for (String setup : List.of("redis-sentinel", "redis-cluster")) {
            assertThat(faultsOf(setup)).contains(Servers.REPLACE, Servers.EVICT);
        }
    }

    @Test
    @Tag("long")
    void theOtherStoresBreakNoPromiseWhenTheyAreReplacedOrMoved() throws Exception {
        List<String> setups = List.of("zookeeper", "etcd", "mariadb", "postgres");
        run("--only", String.join(",", setups), "--with", "replace server,move address", "--faults", "16");
        for (String setup : setups) {
            assertThat(faultsOf(setup)).contains(Servers.REPLACE, Servers.MOVE);
        }
    }

    @Test
    void badOptionsNameTheirFault() {
        assertThatThrownBy(() -> Options.parse("--only", "reddis")).hasMessageContainingAll("reddis", "redis-cluster");
        assertThatThrownBy(() -> Options.parse("--at-once", "0")).hasMessageContaining("--at-once");
        assertThatThrownBy(() -> Options.parse("--with", "evict")).hasMessageContainingAll("evict", "move address");
        assertThatThrownBy(() -> Options.parse("--seed")).hasMessageContaining("needs a value");
    }

    private static List<String> faultsOf(String setup) throws IOException {
        return History.read(OUT.resolve(setup + ".tsv")).events().stream()
                .filter(event -> event.type() == Event.Type.FAULT)
                .map(Event::name)
                .toList();
    }

    private static void run(String... arguments) throws Exception {
        Options options = Options.parse(
                Stream.concat(Stream.of("--seed", "1", "--seconds", "0", "--out", OUT.toString()), Stream.of(arguments))
                        .toArray(String[]::new));
        ByteArrayOutputStream report = new ByteArrayOutputStream();
        boolean passed = Main.run(options, new PrintStream(report, true, UTF_8));
        System.out.print(report.toString(UTF_8));
        assertThat(passed).as(report.toString(UTF_8)).isTrue();
        for (Setup setup : options.setups()) {
            assertThat(History.read(OUT.resolve(setup + ".tsv")).events())
                    .extracting(Event::type)
                    .contains(Event.Type.VALID, Event.Type.FAULT, Event.Type.KILLED, Event.Type.IDLE);
        }
    }
}
