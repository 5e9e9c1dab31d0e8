package dev.holdfast.jdbc;

import dev.holdfast.LockConfigException;
import dev.holdfast.spi.Name;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The full names of one set of tables. The {@code .sql} files use the default names, so that they also run as they are,
 * and {@link #qualify} puts these in their place.
 */
record Tables(Dialect dialect, String schema, String prefix) {
    static final String DEFAULT_PREFIX = "holdfast_";

    private static final Pattern DEFAULT_NAME = Pattern.compile("'holdfast_(lock|session|record|server)'"
            + "|\\bholdfast_(lock|session|record|server|fence)\\b"
            + "|\\bholdfast_(lock_id|lock_seq|record_expiry)\\b");

    Tables {
        if (!dialect.isPostgres() && (schema + "`").contains("\\`")) {
            throw new LockConfigException(
                    "The schema " + Name.quote(schema) + " has a backslash at its end or before a"
                            + " backtick. Connector/J would take it for an escape, and misread the statements. Use another name.");
        }
    }

    /** Replaces the default names: of a table in one of PostgreSQL's string literals, of a table, and of an index. */
    String qualify(String sql) {
        return DEFAULT_NAME.matcher(sql).replaceAll(found -> Matcher.quoteReplacement(replacement(found)));
    }

    private String replacement(MatchResult found) {
        if (found.group(1) != null) {
            // An E string reads the same whatever standard_conforming_strings is.
            return "E'" + table(found.group(1)).replace("\\", "\\\\").replace("'", "''") + "'";
        }
        return found.group(2) != null ? table(found.group(2)) : prefix + found.group(3);
    }

    private String table(String suffix) {
        return quote(schema) + "." + quote(prefix + suffix);
    }

    private String quote(String identifier) {
        String mark = dialect.isPostgres() ? "\"" : "`";
        return mark + identifier.replace(mark, mark + mark) + mark;
    }

    @Override
    public String toString() {
        return "the " + prefix + " tables in schema " + Name.quote(schema);
    }
}
