package dev.holdfast.etcd;

import static dev.holdfast.etcd.Layout.bytes;
import static dev.holdfast.etcd.Waits.LONG;
import static dev.holdfast.etcd.Waits.eventually;
import static dev.holdfast.etcd.Waits.queue;
import static dev.holdfast.etcd.Waits.take;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockInfo;
import io.etcd.jetcd.ByteSequence;
import io.etcd.jetcd.Lock;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** {@code layout=native} beside the real {@code etcdctl lock} and jetcd's lock service. */
@Timeout(120)
class EtcdNativeLayoutTest extends OneServerTest {
    private static LockClient client;

    @BeforeAll
    static void connect() {
        client = LockClient.connect(server.url() + "?layout=native");
    }

    @AfterAll
    static void disconnect() {
        client.close();
    }

    @Test
    void eachWaitsForTheOtherAndIsWoken() throws Exception {
        String name = "/jobs/nightly report é";
        Hold first = take(client, name);
        // The command says that it holds the lock, and keeps it until it is ended.
        Process theirs = admin.etcdctl("lock", name, "--", "sh", "-c", "echo held; exec sleep 600");
        try {
            eventually().until(() -> admin.keys(name + "/").size() == 2);
            assertThat(theirs.getInputStream().available()).isZero();
            first.close();
            assertThat(theirs.inputReader(UTF_8).readLine()).isEqualTo("held");

            assertThat(client.lock(name).tryAcquire()).isEmpty();
            assertThat(client.readWriteLock(name).read().tryAcquire()).isEmpty();
            assertThat(client.list("/jobs/")).singleElement().returns(name, LockInfo::name);
            CompletableFuture<Hold> waiting = queue(client, name);
            theirs.descendants().forEach(ProcessHandle::destroy);
            try (Hold second = waiting.join()) {
                assertThat(second.token()).isGreaterThan(first.token());
            }
        } finally {
            theirs.descendants().forEach(ProcessHandle::destroy);
            theirs.destroy();
        }
    }

    @Test
    void allThreeKindsOfClientExcludeEachOtherUnderContention(@TempDir Path directory) throws Exception {
        Path counter = Files.writeString(directory.resolve("counter"), "0");
        Callable<Path> increment = () -> {
            int seen = Integer.parseInt(Files.readString(counter).strip());
            Thread.sleep(10);
            return Files.writeString(counter, Integer.toString(seen + 1));
        };
        String script = "n=$(cat \"$0\"); sleep 0.01; echo $((n + 1)) > \"$0\"";
        Lock service = admin.client.getLockClient();
        List<Callable<?>> kinds = List.of(
                () -> client.lock("counter").call(LONG, hold -> increment.call()),
                () -> admin.etcdctl("lock", "counter", "--", "sh", "-c", script, counter.toString())
                        .waitFor(),
                () -> {
                    long lease = admin.client.getLeaseClient().grant(120).join().getID();
                    ByteSequence key =
                            service.lock(bytes("counter"), lease).join().getKey();
                    increment.call();
                    return service.unlock(key).join();
                });

        ExecutorService threads = Executors.newFixedThreadPool(6);
        try {
            List<Future<?>> runs = new ArrayList<>();
            for (int round = 0; round < 20; round++) {
                kinds.forEach(kind -> runs.add(threads.submit(kind)));
            }
            for (Future<?> run : runs) {
                run.get();
            }
        } finally {
            threads.shutdownNow();
        }
        assertThat(Files.readString(counter).strip()).isEqualTo("60");
    }

    @Test
    void longerNamesAndApplicationKeysDoNotBlockAName() {
        admin.put("a/config", "an application's own");
        admin.put("a/cafe", "spelt like a lease");
        List<Hold> holds = List.of(take(client, "a/1"), take(client, "a/"), take(client, "ab"));
        client.lock("a").tryAcquire().orElseThrow().close();
        assertThat(client.list("")).extracting(LockInfo::name).containsExactly("a/", "a/1", "ab");
        holds.forEach(Hold::close);
    }

    @Test
    void aNameAmongTheLibrarysOwnKeysIsRefused() {
        for (String name : List.of("holdfast", "holdfast/", "holdfast/default/locks/~clients")) {
            assertThatThrownBy(() -> client.lock(name).tryAcquire())
                    .isInstanceOf(IllegalArgumentException.class)
                    .hasMessageContaining("layout=native");
        }
        take(client, "holdfast2").close();
    }
}
