package dev.holdfast.tck.chaos;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The merged events of any number of workers. It is thread-safe. */
public final class History {
    private final List<Event> events = new ArrayList<>();
    private final Map<String, Event> lastValidByHold = new HashMap<>();

    /** An empty history. */
    public History() {}

    /** Adds an event. Of one hold's {@code VALID} events only the last is kept, since it implies the others. */
    public synchronized void add(Event event) {
        if (event.type() == Event.Type.VALID) {
            lastValidByHold.put(event.hold(), event);
        } else {
            events.add(event);
        }
    }

    /** The events so far, oldest first. */
    public synchronized List<Event> events() {
        return Stream.concat(events.stream(), lastValidByHold.values().stream())
                .sorted(Comparator.comparingLong(Event::time))
                .toList();
    }

    /** The highest token that any worker was granted; 0 before the first grant. */
    public synchronized long highestToken() {
        return events.stream()
                .filter(event -> event.type() == Event.Type.GRANTED)
                .mapToLong(Event::token)
                .max()
                .orElse(0);
    }

    /** Whether a worker has had a valid hold that was granted after {@code time}. */
    public synchronized boolean grantedSince(String worker, long time) {
        return any(worker, Event.Type.GRANTED, time, event -> lastValidByHold.containsKey(event.hold()));
    }

    synchronized boolean has(String worker, Event.Type type, long since) {
        return any(worker, type, since, event -> true);
    }

    private boolean any(String worker, Event.Type type, long since, Predicate<Event> wanted) {
        return events.stream()
                .anyMatch(event -> event.time() > since
                        && event.type() == type
                        && event.worker().equals(worker)
                        && wanted.test(event));
    }

    /** Writes one event on each line. */
    public void write(Path file) throws IOException {
        Files.write(file, events().stream().map(Event::toString).toList());
    }

    /** Reads what {@link #write} wrote. */
    public static History read(Path file) throws IOException {
        History history = new History();
        Files.readAllLines(file).forEach(line -> history.add(Event.parse(line)));
        return history;
    }
}
