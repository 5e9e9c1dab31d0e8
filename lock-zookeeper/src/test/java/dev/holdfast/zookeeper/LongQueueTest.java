package dev.holdfast.zookeeper;

import static dev.holdfast.zookeeper.Fixtures.eventually;
import static dev.holdfast.zookeeper.Fixtures.namespace;
import static dev.holdfast.zookeeper.Fixtures.result;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.spi.Claim;
import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.Request;
import dev.holdfast.spi.Request.Action;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Queues too long to list at each release. No engine looks again here, so only the store's own watches wake anyone. */
class LongQueueTest {
    private record Queued(BareStore client, Claim claim) {
        boolean heard(String notice) {
            return client.notices.contains(notice + " " + claim.id());
        }
    }

    @Test
    void eachIsGrantedInTurnAndOnlyThenWhoeverLeavesOrIsDeleted(@TempDir Path directory) throws Exception {
        String space = namespace();
        Random random = new Random(7);
        try (InsideServer server = new InsideServer(directory);
                Admin admin = Admin.of(server.address());
                BareStore one = new BareStore(server.address(), space);
                BareStore two = new BareStore(server.address(), space)) {
            List<Queued> queue = new ArrayList<>();
            long requests = server.requests();
            for (int i = 0; i < 300; i++) {
                BareStore client = random.nextBoolean() ? one : two;
                Claim claim = client.claim("a", Mode.EXCLUSIVE);
                assertThat(client.apply(Action.ENQUEUE, claim))
                        .isInstanceOf(i == 0 ? Outcome.Granted.class : Outcome.Kept.class);
                queue.add(new Queued(client, claim));
            }
            assertThat(server.requests() - requests)
                    .as("joining behind one's own waiter needs no listing")
                    .isLessThan(350);

            while (queue.size() > 1) {
                int near = 1 + random.nextInt(3);
                if (near + 1 < queue.size() && random.nextInt(4) == 0) {
                    Queued leaving = queue.remove(near);
                    if (random.nextBoolean()) {
                        leaving.client.apply(Action.RELEASE, leaving.claim);
                    } else {
                        admin.curator
                                .delete()
                                .forPath(admin.queue(Admin.lock(space, "a")).get(near));
                    }
                }
                assertThat(queue.subList(1, Math.min(10, queue.size()))).noneMatch(next -> next.heard("granted"));
                Queued holder = queue.remove(0);
                // A reader that joins just as its client's blocker goes is answered, though it is far from the front.
                Claim reader = one.claim("a", Mode.SHARED);
                var joined = one.store.apply(List.of(new Request(Action.ENQUEUE, reader, 0)));
                holder.client.apply(Action.RELEASE, holder.claim);
                assertThat(result(joined)).singleElement().isInstanceOf(Outcome.Kept.class);
                one.apply(Action.RELEASE, reader);
                Queued next = queue.get(0);
                eventually().until(() -> next.heard("granted"));
                assertThat(one.notices.size() + two.notices.size()).isLessThanOrEqualTo(300 - queue.size());
            }
        }
    }

    @Test
    void aGlanceTakesInEveryoneAheadOfOurFirstTwoWaiters() {
        Front front = new Front();
        List<ClaimNode> queue =
                IntStream.range(0, 1_000).mapToObj(LongQueueTest::node).toList();
        front.listed(queue);

        assertThat(front.deciding(node -> node.sequence() % 10 == 5)).isEqualTo(queue.subList(0, 16));
        front.gone(queue.get(0));
        assertThat(front.deciding(node -> node.sequence() % 10 == 5)).isEqualTo(queue.subList(1, 16));
        assertThat(front.deciding(node -> node.sequence() > 900))
                .as("too far back")
                .isEmpty();
        assertThat(front.mostAheadOf(node(1_005))).isEqualTo(999 + 5);

        front.listed(queue.subList(0, 20));
        assertThat(front.deciding(node -> true)).as("short enough to list").isEmpty();
    }

    private static ClaimNode node(int sequence) {
        return new ClaimNode("n" + sequence, "c." + sequence, Mode.EXCLUSIVE, sequence);
    }
}
