package dev.holdfast.redis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.redis.Setup.Servers;
import dev.holdfast.spi.Name;
import dev.holdfast.testbed.Node;
import java.time.Duration;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class RecordLifeTest {
    @RegisterExtension
    final Clients clients = new Clients();

    /** Reading a RedLock record repairs its copies, which must not make it last longer. */
    @ParameterizedTest
    @EnumSource(names = {"SINGLE", "REDLOCK"})
    void aRecordThatIsReadAllTheTimeEndsWithItsLife(Setup setup) {
        Servers servers = setup.start(clients);
        var store =
                clients.add(new BareStore(setup.url(servers.listed().stream().map(Node::address)))).store;
        Name key = Name.of("job");
        Duration life = Duration.ofMillis(300);
        for (int tick = 0; tick < 3; tick++) {
            assertThat(store.compareAndSet(key, null, "ran", life).join()).isTrue();
            long end = System.nanoTime() + life.plusMillis(100).toNanos();
            while (System.nanoTime() - end < 0) {
                store.read(key).join();
            }
            assertThat(store.read(key).join()).isNull();
        }
    }
}
