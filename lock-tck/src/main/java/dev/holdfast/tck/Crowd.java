package dev.holdfast.tck;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** Four JVMs, this one included, and a directory that they share. For an in-process store, four clients. */
final class Crowd implements AutoCloseable {
    static final int SIZE = 4;

    final Path directory = Files.createTempDirectory("holdfast-tck");

    private final List<Peer> peers;

    Crowd(Trial t) throws IOException {
        Stream<Peer> others = t.subject.inProcess()
                ? Stream.of(t.victim(), t.sleeper(), new Peer.Simulated(new Agent(t.b()), new Tap(t.subject.backend)))
                : Arrays.stream(Peer.Role.values()).map(t::peer);
        peers = Stream.concat(others, Stream.of(new Peer.Simulated(new Agent(t.a()), new Tap(t.subject.backend))))
                .toList();
    }

    List<CompletableFuture<String>> send(Object... command) {
        return peers.stream().map(peer -> peer.send(command)).toList();
    }

    List<Path> files() throws IOException {
        try (Stream<Path> files = Files.list(directory)) {
            return files.toList();
        }
    }

    @Override
    public void close() throws IOException {
        for (Path file : files()) {
            Files.delete(file);
        }
        Files.delete(directory);
    }
}
