package dev.holdfast.cli;

import static dev.holdfast.cli.DemoStage.BUYERS;
import static dev.holdfast.cli.DemoStage.STOCK;

import dev.holdfast.LockConfigException;
import dev.holdfast.Migration;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** The demo of a live move: the shops are restarted one at a time, and buyers come in every mix of them. */
final class MigrationDemo {
    private static final int SHOPS = 3;
    private static final int WAVE = 6;
    private static final int CHECKOUT_MILLIS = 10;
    /** Slow enough for the cutover to fall among these buyers. */
    private static final int SLOW_CHECKOUT_MILLIS = 150;

    private final DemoStage stage;
    private final String target;
    private final Ledger ledger;
    private Shop.Tally tally = Shop.Tally.NONE;
    private int buyers;
    private int reported;

    MigrationDemo(DemoStage stage, String target) throws IOException {
        this.stage = stage;
        this.target = target;
        this.ledger = stage.restock(STOCK);
    }

    void play() throws IOException, InterruptedException {
        // A cutover seals its namespace in the source for good, so it must never be an application's.
        Map<String, String> before = stage.keys();
        if (before.containsKey("holdfast.namespace") || (before.get("holdfast.url") + target).contains("namespace=")) {
            throw new IllegalArgumentException("This demo seals the namespace that it moves, so it makes up its own."
                    + " Leave the namespace out.");
        }
        String namespace = "demo-" + UUID.randomUUID().toString().substring(0, 8);
        before.put("holdfast.namespace", namespace);
        Map<String, String> bridged = with(before, "holdfast.migrate-to", target);
        Map<String, String> after = with(before, "holdfast.url", target);

        Terminal.print(
                "Holdfast demo: " + BUYERS + " buyers, " + SHOPS + " shops, a stock of " + STOCK + ", a live move");
        stage.say("From: " + stage.probe(before));
        stage.say("To:   " + stage.probe(after));
        stage.say("Each shop is a JVM. They use the namespace " + namespace + ".");
        try (Migration migration = DemoStage.builder(bridged).migration("default")) {
            List<Shop> shops = stage.open(SHOPS, before);
            stage.heading("1. Every shop locks in the old store");
            wave(shops, WAVE);

            stage.heading("2. Roll out holdfast.migrate-to, one shop at a time");
            roll(shops, bridged, "now takes both stores", () -> refuseEarly(migration));

            stage.heading("3. Cut over, while buyers are in the shops");
            cutOver(shops, migration);

            stage.heading("4. Roll out the new holdfast.url, one shop at a time");
            roll(shops, after, "now takes only the new store", () -> {});

            stage.heading("5. The other " + (BUYERS - buyers) + " buyers come at once");
            wave(shops, BUYERS - buyers);
        }
        stage.checkSale(ledger, tally);
    }

    /** Restarts each shop with new keys. While old and new shops are mixed, buyers come to all of them. */
    private void roll(List<Shop> shops, Map<String, String> keys, String change, Runnable beforeLast)
            throws IOException, InterruptedException {
        for (int i = 0; i < SHOPS; i++) {
            boolean last = i == SHOPS - 1;
            if (last) {
                beforeLast.run();
            }
            shops.get(i).dismiss();
            shops.get(i).awaitExit();
            shops.set(i, stage.start(i + 1, keys));
            shops.get(i).awaitReady();
            stage.say(shops.get(i) + " " + change + ".");
            if (!last) {
                wave(shops, WAVE);
            }
        }
    }

    private void refuseEarly(Migration migration) {
        boolean refused = false;
        try {
            migration.cutover(step -> {});
        } catch (LockConfigException e) {
            refused = true;
        }
        stage.check(refused, "a cutover is refused while shop " + SHOPS + " knows only the old store");
    }

    private void cutOver(List<Shop> shops, Migration migration) throws IOException, InterruptedException {
        Shop.invite(shops, ShopProcess.SELL, 2 * WAVE, SLOW_CHECKOUT_MILLIS);
        Thread.sleep(2 * SLOW_CHECKOUT_MILLIS);
        Migration.Phase phase = migration.cutover(stage::say).phase();
        report(2 * WAVE, Shop.collect(shops));
        stage.check(phase == Migration.Phase.ACTIVE, "the new store is the store of record");
    }

    private void wave(List<Shop> shops, int count) throws IOException, InterruptedException {
        report(count, Shop.sell(shops, ShopProcess.SELL, count, CHECKOUT_MILLIS));
    }

    private void report(int count, Shop.Tally result) throws IOException {
        buyers += count;
        tally = tally.plus(result);
        List<Ledger.Sale> sales = ledger.sales();
        String tokens = sales.size() == reported
                ? ""
                : ", tokens " + sales.get(reported).token() + " to "
                        + sales.get(sales.size() - 1).token();
        stage.say("  " + (sales.size() - reported) + " sold, " + ledger.left() + " left" + tokens);
        reported = sales.size();
    }

    private static Map<String, String> with(Map<String, String> keys, String key, String value) {
        Map<String, String> changed = new LinkedHashMap<>(keys);
        changed.put(key, value);
        return changed;
    }
}
