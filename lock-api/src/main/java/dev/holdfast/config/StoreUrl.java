package dev.holdfast.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.LockConfigException;
import java.net.URLDecoder;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A store's URL: {@code scheme://[user[:password]@]host[:port][,host…][/path][?key=value&…]}, {@code scheme:path}, or a
 * {@code jdbc:} URL, which is left to its driver. A mistyped URL may have its password anywhere, so no error quotes it.
 */
final class StoreUrl {
    private static final Pattern SHAPE =
            Pattern.compile("([a-zA-Z][a-zA-Z0-9+.-]*):(?://(?:([^/?]*)@)?([^/?@]*)/?)?([^?]*)(?:\\?(.*))?");
    private static final Pattern HOST = Pattern.compile("([\\w.-]+|\\[[0-9a-fA-F:.]+])(?::(\\d{1,5}))?");
    private static final Pattern JDBC_SECRET =
            Pattern.compile("(?i)(?:password|pwd|secret|token|sslkey)\\w*=([^&]+)|//[^/:@?]*:([^?]+)@");
    private static final Pattern JDBC_ADDRESS =
            Pattern.compile("(jdbc:[\\w:+-]*)(?://(?:.*@)?([\\w.:,\\[\\]-]*(?:/[\\w.-]*)?))?");
    private static final String ENCODING_HINT = " If a password has one of / ? @ % in it, percent-encode it.";

    final String text;
    final String scheme;
    final List<String> hosts = new ArrayList<>();
    final Map<String, String> query = new LinkedHashMap<>();
    final List<String> secrets = new ArrayList<>();
    final String address;
    String path = "";

    @Nullable
    String username;

    @Nullable
    String password;

    private final String key;

    StoreUrl(String key, String text) {
        this.key = key;
        this.text = text;
        Matcher parts = SHAPE.matcher(text);
        if (!parts.matches()) {
            throw error("is not a URL. Write it as redis://host:6379, etcd://host:2379, jdbc:… or mem:.");
        }
        scheme = parts.group(1).toLowerCase(Locale.ROOT);
        if (scheme.equals("jdbc")) {
            address = readJdbc();
            return;
        }
        readUser(parts.group(2));
        readHosts(parts.group(3));
        if (parts.group(4).contains("@")) {
            throw error("has an @ after its hosts." + ENCODING_HINT);
        }
        path = decode(parts.group(4));
        if (Keys.hasStraySecret(path) || parts.group(4).chars().anyMatch(Character::isISOControl)) {
            throw error("has a password or a control character in its path. Options follow a ?, as in ?key=value.");
        }
        readQuery(parts.group(5));
        String server = parts.group(3) == null ? "" : "//" + String.join(",", hosts) + (path.isEmpty() ? "" : "/");
        address = scheme + ":" + server + parts.group(4);
    }

    /** The hosts, each with a port. */
    List<String> endpoints(int defaultPort) {
        if (hosts.isEmpty()) {
            throw error("names no server. Write it as " + scheme + "://host:" + defaultPort + ".");
        }
        return hosts.stream()
                .map(host -> host.matches(".*:\\d+") ? host : host + ":" + defaultPort)
                .toList();
    }

    private String readJdbc() {
        for (Matcher secret = JDBC_SECRET.matcher(text); secret.find(); ) {
            secrets.add(secret.group(1) != null ? secret.group(1) : secret.group(2));
        }
        // With the credentials of the query gone, any @ that is left ends those before the host.
        Matcher shown =
                JDBC_ADDRESS.matcher(text.replaceAll("(?i)[?&]\\w*(user|password|pwd|secret|token)\\w*=[^&]*", "?"));
        if (!shown.lookingAt()) {
            throw error("must start with jdbc: in lower case.");
        }
        return shown.group(1) + (shown.group(2) == null ? "" : "//" + shown.group(2));
    }

    private void readUser(@Nullable String userInfo) {
        if (userInfo == null) {
            return;
        }
        String[] parts = userInfo.split(":", 2);
        username = parts[0].isEmpty() ? null : decode(parts[0]);
        if (parts.length == 2 && !parts[1].isEmpty()) {
            password = decode(parts[1]);
            secrets.addAll(List.of(parts[1], password));
        }
    }

    private void readHosts(@Nullable String list) {
        if (list == null || list.isEmpty()) {
            return;
        }
        for (String host : list.split(",", -1)) {
            Matcher parts = HOST.matcher(host.strip());
            if (!parts.matches()) {
                throw error("has a server that is not host or host:port." + ENCODING_HINT);
            }
            int port = parts.group(2) == null ? 1 : Integer.parseInt(parts.group(2));
            if (port < 1 || port > 65_535) {
                throw error("has a port that is not from 1 to 65535.");
            }
            hosts.add(host.strip());
        }
    }

    private void readQuery(@Nullable String pairs) {
        if (pairs == null || pairs.isEmpty()) {
            return;
        }
        for (String pair : pairs.split("&", -1)) {
            String[] parts = pair.split("=", 2);
            if (parts.length != 2 || !parts[0].matches("[\\w.-]+")) {
                throw error("has a query that is not key=value&key=value." + ENCODING_HINT);
            }
            if (parts[1].contains("@") && !Keys.isSecret(parts[0]) && !parts[0].equals("username")) {
                throw error("has an @ in its query. Write it as %40." + ENCODING_HINT);
            }
            if (query.put(parts[0], decode(parts[1])) != null) {
                throw error("sets " + parts[0] + " twice. Keep one.");
            }
            if (Keys.isSecret(parts[0])) {
                secrets.add(parts[1]);
            } else if (Keys.hasStraySecret(decode(parts[1]))) {
                throw error("seems to have a password in the value of " + parts[0] + ". Put an & between options.");
            }
        }
    }

    private String decode(String part) {
        try {
            return URLDecoder.decode(part.replace("+", "%2B"), UTF_8);
        } catch (IllegalArgumentException e) {
            throw error("has a % that is not followed by two hex digits. Write a % itself as %25.");
        }
    }

    private LockConfigException error(String problem) {
        return new LockConfigException(key + " " + problem);
    }

    @Override
    public String toString() {
        return address;
    }
}
