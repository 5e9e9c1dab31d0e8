package dev.holdfast.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.IOException;
import java.io.PrintWriter;
import java.lang.ProcessBuilder.Redirect;
import java.net.URLEncoder;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Scanner;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/** The demo's handle on one {@link ShopProcess}: a line goes in, and a line comes back. */
final class Shop {
    private static final int ANSWER_SECONDS = 90;
    private static final int EXIT_SECONDS = 10;
    private static final String ENDED = "ended";

    private final int number;
    private final Process process;
    private final PrintWriter orders;
    private final BlockingQueue<String> answers = new LinkedBlockingQueue<>();
    private boolean paused;

    /** What became of some buyers. A write is refused when its token is stale. */
    record Tally(int sold, int soldOut, int refused, int failed) {
        static final Tally NONE = new Tally(0, 0, 0, 0);

        Tally plus(Tally other) {
            return new Tally(
                    sold + other.sold, soldOut + other.soldOut, refused + other.refused, failed + other.failed);
        }
    }

    /** Whether a hold was valid just before its write, and whether the ledger took the write. */
    record Write(boolean valid, boolean accepted) {}

    Shop(int number, Path folder, Map<String, String> keys) throws IOException {
        this.number = number;
        process = new ProcessBuilder(Jvm.command(ShopProcess.class, folder.toString()))
                .redirectError(Redirect.INHERIT)
                .start();
        orders = new PrintWriter(process.getOutputStream(), true, UTF_8);
        // Not as arguments, where other users could read a password.
        keys.forEach((key, value) -> orders.println(key + " " + URLEncoder.encode(value, UTF_8)));
        orders.println();
        Thread reader = new Thread(this::readAnswers, "shop-" + number);
        reader.setDaemon(true);
        reader.start();
    }

    /** Shares buyers among shops, all at once, and waits until they have left. */
    static Tally sell(List<Shop> shops, String order, int buyers, int checkoutMillis) throws InterruptedException {
        invite(shops, order, buyers, checkoutMillis);
        return collect(shops);
    }

    static void invite(List<Shop> shops, String order, int buyers, int checkoutMillis) {
        for (int i = 0; i < shops.size(); i++) {
            shops.get(i).orders.println(order + " " + (buyers + i) / shops.size() + " " + checkoutMillis);
        }
    }

    static Tally collect(List<Shop> shops) throws InterruptedException {
        Tally all = Tally.NONE;
        for (Shop shop : shops) {
            Scanner counts = shop.answer();
            all = all.plus(new Tally(counts.nextInt(), counts.nextInt(), counts.nextInt(), counts.nextInt()));
        }
        return all;
    }

    void awaitReady() throws InterruptedException {
        answer();
    }

    /** Waits for the lock, reads the stock, and returns the token. */
    long take() throws InterruptedException {
        return ask(ShopProcess.TAKE).nextLong();
    }

    /** Makes one attempt on the lock, and says whether it was busy. */
    boolean isKeptOut() throws InterruptedException {
        return ask(ShopProcess.TRY).nextBoolean();
    }

    /** Sells an item of the stock that {@link #take} read, and unlocks. */
    Write finish() throws InterruptedException {
        Scanner result = ask(ShopProcess.FINISH);
        return new Write(result.nextBoolean(), result.nextBoolean());
    }

    long pid() {
        return process.pid();
    }

    void pause() throws IOException, InterruptedException {
        paused = true;
        signal("STOP");
    }

    void resume() throws IOException, InterruptedException {
        signal("CONT");
        paused = false;
    }

    void kill() {
        process.destroyForcibly().onExit().join();
    }

    /** Tells the shop to disconnect and exit. */
    void dismiss() {
        orders.close();
    }

    void awaitExit() {
        if (!paused) {
            process.onExit().completeOnTimeout(process, EXIT_SECONDS, SECONDS).join();
        }
        kill();
    }

    private void signal(String name) throws IOException, InterruptedException {
        if (new ProcessBuilder("/bin/sh", "-c", "kill -" + name + " " + pid())
                        .start()
                        .waitFor()
                != 0) {
            throw new Exit.Failure(Exit.NO, "The demo could not send SIG" + name + " to " + this + ".");
        }
    }

    private Scanner ask(String order) throws InterruptedException {
        orders.println(order);
        return answer();
    }

    private Scanner answer() throws InterruptedException {
        String answer = answers.poll(ANSWER_SECONDS, SECONDS);
        if (answer == null || answer.equals(ENDED)) {
            throw new Exit.Failure(
                    Exit.NO, "The demo failed: " + this + (answer == null ? " does not answer." : " has exited."));
        }
        return new Scanner(answer);
    }

    private void readAnswers() {
        try (Scanner lines = new Scanner(process.getInputStream(), UTF_8)) {
            while (lines.hasNextLine()) {
                String line = lines.nextLine();
                if (line.startsWith(ShopProcess.ANSWER)) { // the JVM prints its own warnings here too
                    answers.add(line.substring(ShopProcess.ANSWER.length()));
                }
            }
        }
        answers.add(ENDED);
    }

    @Override
    public String toString() {
        return "shop " + number;
    }
}
