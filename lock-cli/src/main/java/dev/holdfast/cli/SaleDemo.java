package dev.holdfast.cli;

import static dev.holdfast.cli.DemoStage.BUYERS;
import static dev.holdfast.cli.DemoStage.STOCK;
import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** The demo: a sale without Holdfast and with it, then a holder that is killed and one that is paused. */
final class SaleDemo {
    private static final int SHOPS = 4;
    private static final int CHECKOUT_MILLIS = 10;

    private final DemoStage stage;

    SaleDemo(DemoStage stage) {
        this.stage = stage;
    }

    void play() throws IOException, InterruptedException {
        Map<String, String> keys = stage.keys();
        String store = stage.probe(keys);
        Terminal.print("Holdfast demo: " + BUYERS + " buyers, " + SHOPS + " shops, a stock of " + STOCK);
        stage.say("Each shop is a JVM. A sale reads the stock from a shared file, takes");
        stage.say("the payment, and writes the stock back.");
        stage.say("Store: " + store);
        List<Shop> shops = stage.open(SHOPS, keys);
        stage.say("Shops: pids "
                + shops.stream().map(shop -> Long.toString(shop.pid())).collect(joining(", ")));

        localSale(shops);
        stage.heading("2. Under Holdfast");
        Ledger ledger = stage.restock(STOCK);
        stage.checkSale(ledger, Shop.sell(shops, ShopProcess.SELL, BUYERS, CHECKOUT_MILLIS));
        crash(shops.get(0), shops.get(1));
        pause(shops.get(2), shops.get(3));
    }

    private void localSale(List<Shop> shops) throws IOException, InterruptedException {
        stage.heading("1. Under a lock that is local to each JVM");
        Ledger ledger = stage.restock(STOCK);
        Shop.sell(shops, ShopProcess.SELL_LOCALLY, BUYERS, CHECKOUT_MILLIS);
        int sold = ledger.sales().size();
        stage.say("Sold " + sold + " of " + STOCK
                + (sold > STOCK
                        ? ": " + Terminal.count(sold - STOCK, "buyer") + " paid for an item that does not exist."
                        : ". Nothing kept the shops apart, but this time they did not collide."));
    }

    private void crash(Shop holder, Shop rival) throws IOException, InterruptedException {
        stage.heading("3. A holder is killed");
        stage.restock(1);
        long token = holder.take();
        stage.say(holder + " holds the lock with token " + token + ".");
        stage.check(rival.isKeptOut(), rival + " is kept out while " + holder + " lives");
        holder.kill();
        stage.say(holder + " is killed (SIGKILL), so it never unlocks.");
        takeOver(rival, token);
        rival.finish();
    }

    private void pause(Shop holder, Shop rival) throws IOException, InterruptedException {
        stage.heading("4. A holder is paused, as by a long garbage collection");
        Ledger ledger = stage.restock(1);
        long token = holder.take();
        stage.say(holder + " holds the lock with token " + token + ", and reads: 1 item left.");
        holder.pause();
        stage.say(holder + " is paused (SIGSTOP) before it can write.");
        takeOver(rival, token);
        stage.say(rival + (rival.finish().accepted() ? " sells the last item." : " could not sell the last item."));
        holder.resume();
        Shop.Write stale = holder.finish();
        stage.say(holder + " wakes up, and tries to sell the same item with token " + token + ".");
        stage.check(!stale.valid(), "its hold already says isValid() == false");
        stage.check(!stale.accepted(), "the stock file refuses the write with the stale token");
        stage.check(ledger.sales().size() == 1, "the last item was sold once");
    }

    private void takeOver(Shop rival, long formerToken) throws IOException, InterruptedException {
        long start = System.nanoTime();
        long token = rival.take();
        String after = Terminal.brief(Duration.ofNanos(System.nanoTime() - start));
        stage.say(rival + " takes over after " + after + ", with token " + token + ".");
        stage.check(token > formerToken, "the new token is higher");
    }
}
