package dev.holdfast.etcd;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.spi.Claim;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.Turn;
import io.etcd.jetcd.ByteSequence;
import io.etcd.jetcd.api.RangeResponse;
import io.etcd.jetcd.kv.GetResponse;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** Random queues of six reused keys, two of them this client's. Only their owners delete claims. */
class QueueCopyTest {
    private static final List<List<Mode>> MIXES = List.of(
            List.of(Mode.EXCLUSIVE),
            List.of(Mode.EXCLUSIVE, Mode.SHARED, Mode.SHARED),
            List.of(new Mode(2)),
            List.of(Mode.EXCLUSIVE, Mode.SHARED, new Mode(2), new Mode(2)));

    @Test
    void withEveryEventEachWaiterIsGrantedAsItsTurnComesAndNeedsNoRead() {
        for (int seed = 0; seed < 400; seed++) {
            Run run = new Run(seed);
            for (int step = 0; step < 100; step++) {
                run.step(true);
                assertThat(run.waiting.keySet()).as("seed %d", seed).noneMatch(run::isDue);
            }
            assertThat(run.reads).as("seed %d", seed).isZero();
        }
    }

    @Test
    void aRunOfLostEventsGrantsNobodyOutOfTurn() {
        int reads = 0;
        for (int seed = 0; seed < 5000; seed++) {
            Run run = new Run(seed);
            int lost = 1 + run.random.nextInt(6);
            for (int step = 0; step < 50; step++) {
                run.step(step < 15 || step >= 15 + lost);
            }
            reads += run.reads;
        }
        assertThat(reads).isPositive();
    }

    private static final class Run implements LockStore.Listener {
        final Map<String, Ahead> waiting = new HashMap<>();
        final Random random;
        int reads;
        private final int seed;
        private final List<Entry> queue = new ArrayList<>();
        private final List<Runnable> notices = new ArrayList<>();
        private long revision = 1;
        private QueueCopy copy = new QueueCopy(queue, revision, waiting, this);

        Run(int seed) {
            this.seed = seed;
            random = new Random(seed);
        }

        void step(boolean heard) {
            int slot = random.nextInt(6);
            ByteSequence key = Layout.bytes("key" + slot);
            int at = queue.stream().map(Entry::key).toList().indexOf(key);
            boolean eventFirst = random.nextBoolean();
            Entry now = null;
            Ahead ahead = null;
            revision++;
            if (at < 0) {
                List<Mode> modes = MIXES.get(seed % MIXES.size());
                now = entry(key, modes.get(random.nextInt(modes.size())), revision);
                ahead = Ahead.of(now.claim().mode(), read(now.claim().mode()), queue);
                queue.add(now);
            } else if (at == 0 && queue.get(0).claim().mode().isExclusive() && random.nextInt(4) == 0) {
                now = entry(key, Mode.SHARED, queue.get(0).revision());
                queue.set(0, now);
            } else {
                waiting.remove(queue.remove(at).claim().id());
            }
            if (heard && eventFirst) {
                hear(key, now);
            }
            if (slot < 2 && ahead != null && !isDue(now.claim().id())) {
                await(now.claim().id(), ahead);
            }
            if (heard && !eventFirst) {
                hear(key, now);
            }
        }

        boolean isDue(String id) {
            int at = queue.stream().map(entry -> entry.claim().id()).toList().indexOf(id);
            return Turn.of(Entry.modes(queue), at) instanceof Turn.Go;
        }

        private GetResponse read(Mode mode) {
            RangeResponse.Builder read =
                    RangeResponse.newBuilder().setCount(queue.size()).setMore(mode.isExclusive() && queue.size() > 1);
            return new GetResponse(read.build(), ByteSequence.EMPTY);
        }

        private static Entry entry(ByteSequence key, Mode mode, long created) {
            return new Entry(key, new Claim(Name.of("name"), "claim" + created, mode, ""), created, 1);
        }

        private void hear(ByteSequence key, Entry now) {
            copy.apply(revision, key, now, notices);
            decide();
        }

        private void await(String id, Ahead ahead) {
            waiting.put(id, ahead);
            copy.reconsider();
            decide();
        }

        private void decide() {
            copy.decide(notices);
            if (copy.isBroken()) {
                reads++;
                copy = new QueueCopy(queue, revision, waiting, this);
                copy.decide(notices);
            }
            while (!notices.isEmpty()) {
                notices.remove(0).run();
            }
        }

        @Override
        public void wake(String claimId) {
            reads++;
            if (!isDue(claimId)) {
                await(claimId, Ahead.UNKNOWN);
            }
        }

        @Override
        public void granted(String claimId, long token) {
            assertThat(isDue(claimId)).as("seed %d", seed).isTrue();
        }

        @Override
        public void gone(String claimId) {
            throw new AssertionError("seed " + seed + ": " + claimId + " is still in the queue");
        }

        @Override
        public void resync() {}
    }
}
