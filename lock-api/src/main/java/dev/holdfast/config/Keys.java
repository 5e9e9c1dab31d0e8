package dev.holdfast.config;

import dev.holdfast.LockConfigException;
import dev.holdfast.spi.Name;
import java.util.Comparator;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The configuration keys that exist, given the backends that are present. */
final class Keys {
    static final String PREFIX = "holdfast.";
    static final String USE = PREFIX + "use.";

    /** Options that a use case takes from the top-level keys unless it sets them. */
    static final Set<String> INHERITED = Set.of("namespace", "lease", "timeout", "close-wait", "max-locks");

    /** Options that every store has, in a key or in its URL's query. */
    static final Set<String> COMMON = union(INHERITED, Set.of("requires", "username", "password"));

    private static final Pattern KEY = Pattern.compile("holdfast\\.(?:use\\.([^.]*)\\.)?(.*)", Pattern.DOTALL);
    private static final Pattern SECRET = Pattern.compile("(?is)(password|secret)[\\w-]*=|//.*@");
    private static final String USE_VARIABLE = "HOLDFAST_USE_";

    private final Set<String> topLevel;
    private final Set<String> perUseCase;

    /** A key, taken apart. */
    record Key(String useCase, String option) {}

    Keys(Set<String> backendOptions) {
        topLevel = union(union(COMMON, backendOptions), Set.of("url", "migrate-to"));
        perUseCase = union(topLevel, Set.of("names"));
    }

    static boolean isSecret(String option) {
        return option.contains("password") || option.contains("secret");
    }

    /** Whether a lost separator or a paste has put a password into this text, which is not kept secret. */
    static boolean hasStraySecret(String text) {
        return SECRET.matcher(text).find();
    }

    private static String quote(String key) {
        return hasStraySecret(key) ? "(not shown, as it has a password in it)" : Name.quote(key);
    }

    static String prefixOf(String useCase) {
        return useCase.equals(UseCase.DEFAULT) ? PREFIX : USE + useCase + ".";
    }

    Key parse(String key) {
        Limits.check("A key", key, Limits.KEY_CHARS);
        Matcher parts = KEY.matcher(key);
        if (!parts.matches()) {
            throw unknown(key, PREFIX + Spelling.nearest(key.substring(key.lastIndexOf('.') + 1), topLevel));
        }
        String useCase = parts.group(1);
        if (useCase != null && (!useCase.matches("[a-z0-9][a-z0-9-]{0,63}") || useCase.equals(UseCase.DEFAULT))) {
            throw new LockConfigException("The use case in " + quote(key)
                    + " needs a name of lower-case letters, digits and hyphens, other than 'default'.");
        }
        Set<String> known = useCase == null ? topLevel : perUseCase;
        Key parsed = new Key(useCase == null ? UseCase.DEFAULT : useCase, parts.group(2));
        if (!known.contains(parsed.option())) {
            throw unknown(key, prefixOf(parsed.useCase()) + Spelling.nearest(parsed.option(), known));
        }
        return parsed;
    }

    /** The key that an environment variable sets; null for one that is not configuration. */
    @Nullable
    String ofVariable(String variable) {
        if (!variable.startsWith("HOLDFAST_")) {
            return null;
        }
        String words = variable.toLowerCase(Locale.ROOT).replace('_', '-');
        if (!variable.startsWith(USE_VARIABLE)) {
            String option = words.substring(PREFIX.length());
            return topLevel.contains(option) ? PREFIX + option : null;
        }
        Limits.check("The name of a " + USE_VARIABLE + " variable", variable, Limits.KEY_CHARS);
        String rest = words.substring(USE_VARIABLE.length());
        return perUseCase.stream()
                .filter(option -> rest.endsWith("-" + option))
                .max(Comparator.comparingInt(String::length))
                .map(option -> USE + rest.substring(0, rest.length() - option.length() - 1) + "." + option)
                .orElseThrow(() -> {
                    int split = rest.indexOf('-') + 1;
                    String meant = rest.substring(0, split).replaceAll("[^a-z0-9-]", "")
                            + Spelling.nearest(rest.substring(split), perUseCase);
                    return unknown(
                            variable,
                            USE_VARIABLE + meant.toUpperCase(Locale.ROOT).replace('-', '_'));
                });
    }

    private static LockConfigException unknown(String key, String nearest) {
        return new LockConfigException("Unknown key " + quote(key) + ". Did you mean " + nearest + "?");
    }

    static Set<String> union(Set<String> a, Set<String> b) {
        return Stream.concat(a.stream(), b.stream()).collect(Collectors.toUnmodifiableSet());
    }
}
