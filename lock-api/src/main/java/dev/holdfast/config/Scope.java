package dev.holdfast.config;

import dev.holdfast.spi.Name;
import java.util.List;
import java.util.stream.Stream;

/**
 * A set of names. A pattern is a whole name, or a prefix followed by {@code *}.
 *
 * @param names a name is in the set if it matches one of these, sorted
 * @param except unless it matches one of these, sorted
 */
public record Scope(List<String> names, List<String> except) {
    /** Half of a surrogate pair, which is in no pattern: after a prefix, it stands for "any other ending". */
    private static final String OTHER = "\ud800";

    public Scope {
        names = names.stream().distinct().sorted().toList();
        except = except.stream().distinct().sorted().toList();
    }

    public boolean contains(String name) {
        return matchesAny(names, name) && !matchesAny(except, name);
    }

    public boolean overlaps(Scope other) {
        return samples(List.of(other)).stream().anyMatch(other::contains);
    }

    /** Members of this set: at least one for each way in which a member can be in or out of each of the others. */
    public List<String> samples(List<Scope> others) {
        return Stream.concat(Stream.of(this), others.stream())
                .flatMap(scope -> Stream.concat(scope.names.stream(), scope.except.stream()))
                .map(pattern -> pattern.endsWith("*") ? pattern.substring(0, pattern.length() - 1) + OTHER : pattern)
                .distinct()
                .filter(this::contains)
                .toList();
    }

    private static boolean matchesAny(List<String> patterns, String name) {
        for (String pattern : patterns) {
            if (pattern.endsWith("*")
                    ? name.regionMatches(0, pattern, 0, pattern.length() - 1)
                    : name.equals(pattern)) {
                return true;
            }
        }
        return false;
    }

    @Override
    public String toString() {
        String listed = Name.quote(String.join(",", names));
        return except.isEmpty() ? listed : listed + " except " + Name.quote(String.join(",", except));
    }
}
