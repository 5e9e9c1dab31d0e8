package dev.holdfast.cli;

import dev.holdfast.Consistency;
import dev.holdfast.LockClient;
import dev.holdfast.StoreStatus;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a demo plays on: a store, a scratch folder, the shops' JVMs, and the tally of its checks. */
final class DemoStage implements AutoCloseable {
    static final int STOCK = 50;
    static final int BUYERS = 200;

    /** Short, so that takeovers are quick; ZooKeeper's default settings allow no less. */
    private static final String LEASE = "4s";

    private final long start = System.nanoTime();
    private final Map<String, String> keys;
    private final Path folder = Files.createTempDirectory("holdfast-demo");
    private final List<Shop> shops = new ArrayList<>();
    private @Nullable EmbeddedZooKeeper embedded;
    private int checks;
    private int failures;

    DemoStage(Map<String, String> given) throws IOException {
        keys = new LinkedHashMap<>(given);
        if (!keys.getOrDefault("holdfast.url", "").contains("lease=")) {
            keys.putIfAbsent("holdfast.lease", LEASE);
        }
    }

    /** The configuration of every shop. Without a URL in it, this starts a ZooKeeper. */
    Map<String, String> keys() throws IOException, InterruptedException {
        if (!keys.containsKey("holdfast.url")) {
            embedded = new EmbeddedZooKeeper(folder.resolve("zookeeper"));
            keys.put("holdfast.url", embedded.url());
        }
        return new LinkedHashMap<>(keys);
    }

    static LockClient.Builder builder(Map<String, String> keys) {
        LockClient.Builder builder = LockClient.builder();
        keys.forEach(builder::set);
        return builder;
    }

    /** Connects once before any shop does, so that a mistake is told once, and describes the store. */
    String probe(Map<String, String> keys) {
        StoreStatus store;
        try (LockClient client =
                Progress.during("Connecting", () -> builder(keys).build())) {
            store = client.status().get(0);
        }
        if (store.backend().consistency() == Consistency.PROCESS) {
            throw new IllegalArgumentException("The demo runs several JVMs, and a mem: store is private to one."
                    + " Leave --url out to use an embedded ZooKeeper.");
        }
        boolean ours = embedded != null && embedded.url().equals(keys.get("holdfast.url"));
        return store.address() + " (" + (ours ? "embedded, " : "") + "lease " + Terminal.brief(store.lease()) + ")";
    }

    /** Starts shops 1 to {@code count} side by side, and waits until all are connected. */
    List<Shop> open(int count, Map<String, String> keys) throws IOException, InterruptedException {
        List<Shop> opened = new ArrayList<>();
        for (int number = 1; number <= count; number++) {
            opened.add(start(number, keys));
        }
        for (Shop shop : opened) {
            shop.awaitReady();
        }
        return opened;
    }

    Shop start(int number, Map<String, String> keys) throws IOException {
        Shop shop = new Shop(number, folder, keys);
        shops.add(shop);
        return shop;
    }

    /** Fills the shops' stock again, and forgets earlier sales. */
    Ledger restock(int items) throws IOException {
        Ledger ledger = new Ledger(folder);
        ledger.restock(items);
        return ledger;
    }

    void heading(String text) {
        Terminal.print("");
        Terminal.print(text);
    }

    void say(String text) {
        Terminal.print("   " + text);
    }

    /** States what should be so, with whether it is. */
    void check(boolean passed, String claim) {
        checks++;
        failures += passed ? 0 : 1;
        say((passed ? "[ok] " : "[FAILED] ") + claim);
    }

    /** The checks of a sale under Holdfast. The ledger's fence must have had nothing to do. */
    void checkSale(Ledger ledger, Shop.Tally tally) throws IOException {
        List<Ledger.Sale> sales = ledger.sales();
        say("Sold " + sales.size() + " of " + STOCK + "; " + tally.soldOut() + " buyers were told \"sold out\".");
        if (tally.failed() > 0) {
            say(Terminal.count(tally.failed(), "buyer") + " met an error.");
        }
        check(sales.size() == STOCK && ledger.left() == 0, "exactly " + STOCK + " sold");
        check(
                tally.sold() == STOCK && tally.soldOut() == BUYERS - STOCK,
                "all the other buyers were told \"sold out\"");
        boolean rising = tally.refused() == 0;
        for (int i = 1; i < sales.size(); i++) {
            rising &= sales.get(i).token() > sales.get(i - 1).token();
        }
        check(rising, "each sale had a higher fencing token than the one before");
    }

    int verdict() {
        String took = Terminal.brief(Duration.ofNanos(System.nanoTime() - start));
        heading(
                failures == 0
                        ? "All " + checks + " checks passed, in " + took + "."
                        : failures + " of " + checks + " checks FAILED.");
        return failures == 0 ? Exit.OK : Exit.NO;
    }

    @Override
    public void close() throws IOException {
        shops.forEach(Shop::dismiss);
        shops.forEach(Shop::awaitExit);
        if (embedded != null) {
            embedded.close();
        }
        try (Stream<Path> files = Files.walk(folder)) {
            for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
                Files.delete(file);
            }
        }
    }
}
