package dev.holdfast.cli;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;

/**
 * The demo's data: a file that the shops share. It behaves as a database does without a transaction. Each read and each
 * write is atomic, but nothing ties a write to the read before it; that is the distributed lock's job.
 */
final class Ledger {
    private final Path file;
    private final Path guard;

    /** A line of the file. The first one is the full stock. */
    record Sale(int left, long token) {}

    Ledger(Path folder) {
        file = folder.resolve("stock");
        guard = folder.resolve("stock.guard");
    }

    void restock(int items) throws IOException {
        atomically(() -> Files.writeString(file, items + " 0\n"));
    }

    int left() throws IOException {
        return atomically(this::last).left();
    }

    List<Sale> sales() throws IOException {
        return atomically(this::lines).stream().skip(1).toList();
    }

    /** Records a sale, unless one with a higher token is recorded already. This check is the fence. */
    boolean sell(int left, long token) throws IOException {
        return atomically(() -> {
            if (token < last().token()) {
                return false;
            }
            Files.writeString(file, left + " " + token + "\n", StandardOpenOption.APPEND);
            return true;
        });
    }

    private Sale last() throws IOException {
        List<Sale> lines = lines();
        return lines.get(lines.size() - 1);
    }

    private List<Sale> lines() throws IOException {
        return Files.readAllLines(file).stream()
                .map(line -> line.split(" ", -1))
                .map(words -> new Sale(Integer.parseInt(words[0]), Long.parseLong(words[1])))
                .toList();
    }

    private synchronized <T> T atomically(Progress.Step<T, IOException> step) throws IOException {
        try (FileChannel channel = FileChannel.open(guard, StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
            channel.lock(); // until the channel closes
            return step.run();
        }
    }
}
