package dev.holdfast.tck.chaos;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Random;

/** The rounds of faults that a seed stands for. Faults are dealt from shuffled decks, so a short run meets each kind. */
final class Schedule {
    /** Well inside a lease, about one, and past it. */
    private static final double[] LEASES = {0.2, 0.9, 1.6};

    private static final int ROUNDS_PER_KILL = 6;

    private final Random random;
    private final int seats;
    private final Deck client;
    private final Deck clock = new Deck(Seat.CLOCK_FAULTS, new ArrayDeque<>());
    private final Deck server;
    private final boolean serversAlways;
    private int rounds;

    Schedule(long seed, int seats, List<Fault> serverFaults, boolean serversAlways) {
        this.random = new Random(seed);
        this.seats = seats;
        this.client = new Deck(Seat.FAULTS, new ArrayDeque<>());
        this.serversAlways = serversAlways && !serverFaults.isEmpty();
        this.server = new Deck(serverFaults, new ArrayDeque<>());
    }

    Round next() {
        List<Fault> faults = new ArrayList<>();
        int firstSeat = random.nextInt(seats);
        if (rounds++ % ROUNDS_PER_KILL == 1 && !serversAlways) {
            // Alone, so that the takeover can be timed.
            faults.add(Seat.KILL);
        } else {
            if (firstSeat == 0) {
                faults.add(clock.deal(random));
            }
            if (serversAlways || (!server.cards().isEmpty() && random.nextInt(3) > 0)) {
                faults.add(server.deal(random));
            }
            for (int count = seats - (random.nextInt(3) == 0 ? 1 : 0); faults.size() < count; ) {
                faults.add(client.deal(random));
            }
        }
        double least = faults.stream().mapToDouble(Fault::leases).max().orElse(0);
        return new Round(faults, firstSeat, Math.max(least, LEASES[random.nextInt(LEASES.length)]), random.nextLong());
    }

    /** Faults that last for the same time, in the seats from {@code firstSeat} on. */
    record Round(List<Fault> faults, int firstSeat, double leases, long seed) {}

    private record Deck(List<Fault> cards, Deque<Fault> left) {
        Fault deal(Random random) {
            if (left.isEmpty()) {
                List<Fault> shuffled = new ArrayList<>(cards);
                Collections.shuffle(shuffled, random);
                left.addAll(shuffled);
            }
            return left.pop();
        }
    }
}
