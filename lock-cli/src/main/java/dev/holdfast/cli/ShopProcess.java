package dev.holdfast.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Collections.frequency;
import static java.util.stream.Collectors.joining;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockException;
import dev.holdfast.LockLostException;
import java.io.IOException;
import java.net.URLDecoder;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Scanner;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** One of the demo's JVMs. It reads its configuration, then {@link Shop}'s orders, until its input ends. */
final class ShopProcess {
    static final String SELL = "sell";
    static final String SELL_LOCALLY = "sell-locally";
    static final String TRY = "try";
    static final String TAKE = "take";
    static final String FINISH = "finish";
    static final String ANSWER = "= ";

    private static final Duration WAIT = Duration.ofSeconds(60);

    /** In the order of {@link Shop.Tally}. */
    private enum Purchase {
        SOLD,
        SOLD_OUT,
        REFUSED,
        FAILED
    }

    private final Object localLock = new Object();
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final DistributedLock lock;
    private final Ledger ledger;
    private final Scanner orders;

    private ShopProcess(DistributedLock lock, Ledger ledger, Scanner orders) {
        this.lock = lock;
        this.ledger = ledger;
        this.orders = orders;
    }

    public static void main(String[] args) {
        Logs.silence();
        Path folder = Path.of(args[0]);
        Scanner orders = new Scanner(System.in, UTF_8);
        LockClient.Builder builder = LockClient.builder();
        for (String line = orders.nextLine(); !line.isEmpty(); line = orders.nextLine()) {
            String[] pair = line.split(" ", -1);
            builder.set(pair[0], URLDecoder.decode(pair[1], UTF_8));
        }
        int code = Exit.OK;
        try (LockClient client = builder.build()) {
            new ShopProcess(client.lock(folder.getFileName() + ":stock"), new Ledger(folder), orders).serve();
        } catch (Exception e) {
            code = Exit.report(e, false);
        }
        Runtime.getRuntime().halt(code);
    }

    private void serve() throws IOException, InterruptedException, ExecutionException {
        answer("ready");
        while (orders.hasNext()) {
            String order = orders.next();
            switch (order) {
                case SELL, SELL_LOCALLY -> answer(rush(order.equals(SELL), orders.nextInt(), orders.nextInt()));
                case TRY -> {
                    Optional<Hold> hold = lock.tryAcquire();
                    hold.ifPresent(Hold::close);
                    answer(hold.isEmpty());
                }
                case TAKE -> sellInTwoSteps();
                default -> throw new IllegalStateException("Unknown order " + order);
            }
        }
    }

    private String rush(boolean shared, int buyers, int checkoutMillis)
            throws InterruptedException, ExecutionException {
        Callable<Purchase> buyer = () -> shared ? buyUnderHoldfast(checkoutMillis) : buyLocally(checkoutMillis);
        List<Purchase> purchases = new ArrayList<>();
        for (Future<Purchase> purchase : threads.invokeAll(Collections.nCopies(buyers, buyer))) {
            purchases.add(purchase.get());
        }
        return Arrays.stream(Purchase.values())
                .map(kind -> Integer.toString(frequency(purchases, kind)))
                .collect(joining(" "));
    }

    private Purchase buyLocally(int checkoutMillis) throws IOException, InterruptedException {
        synchronized (localLock) {
            return buy(0, checkoutMillis);
        }
    }

    private Purchase buyUnderHoldfast(int checkoutMillis) throws IOException, InterruptedException {
        try (Hold hold = lock.acquire(WAIT)) {
            return buy(hold.token(), checkoutMillis);
        } catch (LockException e) {
            Terminal.note("A buyer failed: " + e.getMessage());
            return Purchase.FAILED;
        }
    }

    private Purchase buy(long token, int checkoutMillis) throws IOException, InterruptedException {
        int left = ledger.left();
        if (left == 0) {
            return Purchase.SOLD_OUT;
        }
        Thread.sleep(checkoutMillis);
        return ledger.sell(left - 1, token) ? Purchase.SOLD : Purchase.REFUSED;
    }

    /** Stops between the read and the write, and then writes even if the hold is lost, as a paused holder would. */
    private void sellInTwoSteps() throws IOException, InterruptedException {
        String result = "";
        try (Hold hold = lock.acquire(WAIT)) {
            int left = ledger.left();
            answer(hold.token());
            if (orders.hasNext() && orders.next().equals(FINISH)) {
                result = hold.isValid() + " " + (left > 0 && ledger.sell(left - 1, hold.token()));
            }
        } catch (LockLostException e) {
            // The result already says so.
        }
        answer(result);
    }

    private static void answer(Object answer) {
        Terminal.print(ANSWER + answer);
    }
}
