package dev.holdfast.tck.chaos;

/**
 * One line of a history. Its texts have no tab or line break, and those that do not apply are empty.
 *
 * @param time a reading of {@link System#nanoTime}, which all processes of one machine share
 * @param type what happened
 * @param worker to whom
 * @param hold an id that is unique in the history
 * @param name a lock's name, a fault's name, or an error's text
 * @param mode {@code exclusive}, {@code shared}, {@code permit/N}, or {@code once/N} for a job with a period of N ms
 * @param token the fencing token; 0 for a lock that has none
 */
public record Event(long time, Type type, String worker, String hold, String name, String mode, long token) {
    /** What happened. */
    public enum Type {
        /** The worker is connected and locking. */
        STARTED,
        /** It is about to ask for a hold. */
        ASKED,
        /** It has been given the hold. A multi-lock makes one of these for each name. */
        GRANTED,
        /** The hold was found valid after this time was read, and so it was valid from its grant until then. */
        VALID,
        /** The holder sent its token to the resource, without checking that it was still valid. */
        WROTE,
        /** The holder is about to close the hold. */
        CLOSED,
        /** The worker has stopped asking, and has closed every hold. */
        IDLE,
        /** The worker's process was killed. */
        KILLED,
        /** A lock call ended in a way that no fault excuses. */
        ERROR,
        /** The store still had a claim of the worker's after this time was read. */
        SEEN,
        /** A fault is about to start. */
        FAULT,
        /** Every fault has ended. */
        HEALED
    }

    /** An event that happens now, and concerns no hold. */
    public static Event now(Type type, String worker, String name) {
        return new Event(System.nanoTime(), type, worker, "", name.replaceAll("\\s+", " "), "", 0);
    }

    /** Reads what {@link #toString} wrote. */
    public static Event parse(String line) {
        String[] fields = line.split("\t", -1);
        if (fields.length != 7) {
            throw new IllegalArgumentException(
                    "An event has 7 fields, but this line has " + fields.length + ": " + line);
        }
        return new Event(
                Long.parseLong(fields[0]),
                Type.valueOf(fields[1]),
                fields[2],
                fields[3],
                fields[4],
                fields[5],
                Long.parseLong(fields[6]));
    }

    /** The fields in order, separated by tabs. */
    @Override
    public String toString() {
        return time + "\t" + type + "\t" + worker + "\t" + hold + "\t" + name + "\t" + mode + "\t" + token;
    }
}
