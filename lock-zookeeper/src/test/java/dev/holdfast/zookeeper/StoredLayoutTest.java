package dev.holdfast.zookeeper;

import static dev.holdfast.zookeeper.Fixtures.eventually;
import static dev.holdfast.zookeeper.Fixtures.result;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.holdfast.spi.Claim;
import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.Request;
import dev.holdfast.spi.StoredClaim;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.zookeeper.data.Stat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StoredLayoutTest {
    private static final String ROOT = "/holdfast/fixture";

    @Test
    void opensVersionOneAndWritesTheSame(@TempDir Path directory) throws Exception {
        try (InsideServer server = new InsideServer(directory);
                Admin admin = Admin.of(server.address());
                BareStore bare = new BareStore(server.address(), "fixture")) {
            load(admin);
            assertThat(result(bare.store.claims(Name.of("order:42"))))
                    .extracting(
                            stored -> stored.claim().id(),
                            stored -> stored.claim().mode(),
                            StoredClaim::granted)
                    .containsExactly(
                            tuple("aaaaaaaaaaaaaaaa.1", Mode.EXCLUSIVE, true),
                            tuple("bbbbbbbbbbbbbbbb.z", Mode.SHARED, false));
            assertThat(result(bare.store.claims(Name.of("caf\u00e9/1"))))
                    .hasSize(2)
                    .allMatch(
                            stored -> stored.granted() && stored.claim().mode().isShared());
            assertThat(result(bare.store.read(Name.of("job"))).value()).isEqualTo("ran");
            eventually().until(() -> result(bare.store.read(Name.of("old"))) == null);

            Claim permit = bare.claim("pool", new Mode(2));
            Outcome outcome = bare.apply(Request.Action.ENQUEUE, permit);
            String node = ROOT + "/locks/86/pool/_c_" + permit.id() + "-p2-lock-0000000001";
            Stat stat = new Stat();
            assertThat(admin.handle().getData(node, false, stat))
                    .asString(UTF_8)
                    .isEqualTo("2 host=test");
            assertThat(((Outcome.Granted) outcome).token()).isEqualTo(stat.getCzxid() * 256);
            assertThat(result(bare.store.compareAndSet(Name.of("job"), "ran", "again", null)))
                    .isTrue();
            assertThat(admin.curator.getData().forPath(ROOT + "/records/38/job"))
                    .asString(UTF_8)
                    .isEqualTo("forever again");
        }
    }

    private static void load(Admin admin) throws Exception {
        for (String line : Files.readAllLines(Path.of("src", "test", "resources", "layout-1.txt"))) {
            if (!line.startsWith("#")) {
                String[] parts = line.split(" ", 2);
                admin.curator.create().creatingParentsIfNeeded().forPath(ROOT + parts[0], parts[1].getBytes(UTF_8));
            }
        }
    }
}
