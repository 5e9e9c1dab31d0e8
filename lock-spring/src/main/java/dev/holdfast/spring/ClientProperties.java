package dev.holdfast.spring;

import dev.holdfast.LockClient;
import dev.holdfast.LockConfigException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.springframework.beans.factory.NoSuchBeanDefinitionException;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName.Form;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.IterableConfigurationPropertySource;
import org.springframework.core.env.Environment;
import org.springframework.core.env.SystemEnvironmentPropertySource;

/** Lays Spring's {@code holdfast.*} properties over what {@link LockClient#load} reads. The client checks the keys. */
final class ClientProperties {
    static final List<String> COMMON_OPTIONS = List.of(
            "url",
            "max-locks",
            "namespace",
            "lease",
            "timeout",
            "close-wait",
            "requires",
            "migrate-to",
            "username",
            "password");
    static final String BEAN = "bean:";

    private static final ConfigurationPropertyName ROOT = ConfigurationPropertyName.of("holdfast");
    private static final Pattern USE_CASE_URL = Pattern.compile("HOLDFAST_USE_([A-Z0-9][A-Z0-9_]*)_URL");

    private ClientProperties() {}

    static LockClient.Builder builder(Environment environment, Function<String, Object> beans) {
        LockClient.Builder builder = LockClient.builder().load();
        read(environment).forEach((key, value) -> {
            if (!key.endsWith(".url") || !value.startsWith(BEAN)) {
                builder.set(key, value);
                return;
            }
            String[] parts = key.split("\\.", -1);
            try {
                Object connection = beans.apply(value.substring(BEAN.length()));
                if (parts.length == 4) {
                    builder.connection(parts[2], connection);
                } else {
                    builder.connection(connection);
                }
            } catch (NoSuchBeanDefinitionException e) {
                throw new LockConfigException(key + " names a bean that cannot be found: " + e.getMessage(), e);
            }
        });
        return builder;
    }

    /** The URLs of all the stores that Spring's properties name. */
    static List<String> urls(Environment environment) {
        return read(environment).entrySet().stream()
                .filter(property -> property.getKey().matches(".*\\.(url|migrate-to)"))
                .map(property -> property.getValue().strip())
                .filter(url -> !url.isEmpty())
                .toList();
    }

    /** Each key as the client spells it, with the value that wins in Spring's order of sources. */
    private static Map<String, String> read(Environment environment) {
        Binder binder = Binder.get(environment);
        Map<String, String> values = new LinkedHashMap<>();
        for (ConfigurationPropertyName name : names(environment)) {
            boolean list = name.getLastElement(Form.UNIFORM).equals("names");
            (list
                            ? binder.bind(name, Bindable.listOf(String.class)).map(names -> String.join(",", names))
                            : binder.bind(name, Bindable.of(String.class)))
                    .ifBound(value -> values.put(keyOf(name), value));
        }
        return values;
    }

    /** The known options, however a source spells them, and every other name that is meant for Holdfast. */
    private static Set<ConfigurationPropertyName> names(Environment environment) {
        Set<ConfigurationPropertyName> names = new LinkedHashSet<>();
        Stream.concat(COMMON_OPTIONS.stream(), LockClient.backends().stream().flatMap(info -> info.options().stream()))
                .forEach(option -> names.add(ROOT.append(option)));
        for (ConfigurationPropertySource source : ConfigurationPropertySources.get(environment)) {
            if (source.getUnderlyingSource() instanceof SystemEnvironmentPropertySource variables) {
                // The client reads variables itself, and ignores such as HOLDFAST_TOKEN. Only a URL may name a bean.
                Stream.of(variables.getPropertyNames())
                        .map(USE_CASE_URL::matcher)
                        .filter(Matcher::matches)
                        .map(url -> url.group(1).toLowerCase(Locale.ROOT).replace('_', '-'))
                        .forEach(useCase -> names.add(ROOT.append("use." + useCase + ".url")));
            } else if (source instanceof IterableConfigurationPropertySource listed) {
                listed.stream()
                        .filter(ROOT::isAncestorOf)
                        .map(name -> name.isLastElementIndexed() ? name.getParent() : name)
                        .forEach(names::add);
            }
        }
        return names;
    }

    private static String keyOf(ConfigurationPropertyName name) {
        List<String> parts = new ArrayList<>();
        for (int i = 0; i < name.getNumberOfElements(); i++) {
            parts.add(name.getElement(i, Form.ORIGINAL));
        }
        int last = parts.size() - 1;
        parts.set(last, parts.get(last).replaceAll("(?<=[a-z])(?=[A-Z])|_", "-").toLowerCase(Locale.ROOT));
        return String.join(".", parts);
    }
}
