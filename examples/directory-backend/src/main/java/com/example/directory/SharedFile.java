package com.example.directory;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;

/**
 * Text that processes replace by compare-and-set. A file lock would be shorter, but a process that paused while it held
 * one would stop all the others.
 *
 * <p>Each version is a file that never changes, and the empty file {@code <version>.head} marks the current one. A
 * writer commits by renaming that mark, which only one writer can do.
 */
final class SharedFile {
    record Version(String id, List<String> lines) {}

    private final Path directory;

    SharedFile(Path directory) throws IOException {
        this.directory = directory;
        Path draft = Files.createDirectory(directory.resolveSibling("." + UUID.randomUUID()));
        Path text = Files.createFile(draft.resolve("0"));
        Path mark = Files.createFile(draft.resolve("0.head"));
        try {
            Files.move(draft, directory, ATOMIC_MOVE);
        } catch (IOException e) {
            for (Path path : List.of(text, mark, draft)) Files.delete(path);
            if (!Files.isDirectory(directory)) throw e; // Otherwise another client came first.
        }
    }

    Version read() throws IOException {
        for (int attempt = 0; attempt < 1000; attempt++) { // A listing can miss a mark that is being renamed.
            try (DirectoryStream<Path> marks = Files.newDirectoryStream(directory, "*.head")) {
                for (Path mark : marks) {
                    String id = mark.getFileName().toString().replace(".head", "");
                    List<String> lines = Files.readAllLines(directory.resolve(id));
                    if (lines.isEmpty() && !id.equals("0")) throw new IOException(directory + " has lost its text");
                    return new Version(id, lines);
                }
            } catch (NoSuchFileException replaced) {
                // Another client has committed since the listing.
            }
        }
        throw new IOException(directory + " has no current version");
    }

    /** Says whether {@code old} was still current. */
    boolean replace(Version old, List<String> lines) throws IOException {
        long next = number(old.id()) + 1;
        String id = next + "-" + UUID.randomUUID();
        Path text = Files.write(directory.resolve(id), lines);
        try {
            Files.move(directory.resolve(old.id() + ".head"), directory.resolve(id + ".head"), ATOMIC_MOVE);
        } catch (NoSuchFileException lost) {
            Files.deleteIfExists(text);
            return false;
        }
        try (DirectoryStream<Path> files = Files.newDirectoryStream(directory)) {
            for (Path file : files) if (number(file.getFileName().toString()) < next) Files.deleteIfExists(file);
        }
        return true;
    }

    private static long number(String name) {
        return Long.parseLong(name.split("[-.]", 2)[0]);
    }
}
