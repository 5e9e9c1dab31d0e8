package dev.holdfast.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.LockConfigException;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/** Configuration as it is collected, from files, the environment, system properties and code. */
public final class Settings {
    private static final String FILE = "holdfast.properties";

    private final Backends backends;
    private final Keys keys;
    private final Map<String, Map<String, String>> values = new TreeMap<>();
    private final Map<String, Object> connections = new HashMap<>();

    public Settings(Backends backends) {
        this.backends = backends;
        this.keys = new Keys(Keys.union(backends.options(), Set.of("layout")));
    }

    /** Sets a key. An empty value unsets it. */
    public void set(String key, String value) {
        Keys.Key parsed = keys.parse(key);
        Limits.check(key, value, Limits.VALUE_CHARS);
        if (!Keys.isSecret(parsed.option()) && value.strip().matches("(?s)[\"'“‘].*[\"'”’]")) {
            throw new LockConfigException(key + " is in quotes, which would be part of its value. Remove them.");
        }
        boolean keptSecret =
                Keys.isSecret(parsed.option()) || Set.of("url", "migrate-to").contains(parsed.option());
        if (!keptSecret && Keys.hasStraySecret(value)) {
            throw new LockConfigException(
                    key + " seems to have a password in its value. Give each key a line or an argument of its own.");
        }
        Map<String, String> options = values.computeIfAbsent(parsed.useCase(), useCase -> new HashMap<>());
        if (value.isBlank()) {
            options.remove(parsed.option());
        } else {
            options.put(parsed.option(), Keys.isSecret(parsed.option()) ? value : value.strip());
        }
    }

    public void connection(String useCase, Object connection) {
        Limits.check("The name of a use case", useCase, Limits.KEY_CHARS);
        values.computeIfAbsent(useCase, name -> new HashMap<>());
        connections.put(useCase, connection);
    }

    /** Reads the file in the working directory, or else the one on the class path, if there is either. */
    public void readDefaultFile() {
        if (Files.exists(Path.of(FILE))) {
            readFile(Path.of(FILE));
            return;
        }
        ClassLoader loader = Objects.requireNonNullElse(
                Thread.currentThread().getContextClassLoader(), ClassLoader.getSystemClassLoader());
        try (InputStream in = loader.getResourceAsStream(FILE)) {
            if (in != null) {
                read(FILE, in);
            }
        } catch (IOException e) {
            throw new LockConfigException("Cannot read " + FILE + " on the class path: " + e.getMessage(), e);
        }
    }

    public void readFile(Path file) {
        Limits.check("The path of the configuration file", file.toString(), Limits.PATH_CHARS);
        try (InputStream in = Files.newInputStream(file)) {
            read(file.toString(), in);
        } catch (NoSuchFileException e) {
            throw new LockConfigException("The configuration file " + file.toAbsolutePath() + " does not exist.");
        } catch (IOException e) {
            throw new LockConfigException("Cannot read " + file + ": " + e, e);
        }
    }

    private void read(String file, InputStream in) throws IOException {
        byte[] bytes = in.readNBytes(Limits.SETTINGS_FILE_BYTES + 1);
        if (bytes.length > Limits.SETTINGS_FILE_BYTES) {
            throw new LockConfigException(file + " is too large: a configuration file can have at most "
                    + Limits.SETTINGS_FILE_BYTES + " bytes. Is it the right file?");
        }
        Properties properties = new Properties();
        try {
            String text = UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
            properties.load(new StringReader(text.replaceFirst("^\uFEFF", "")));
        } catch (CharacterCodingException e) {
            throw new LockConfigException(file + " is not UTF-8. Save it as UTF-8.");
        } catch (IllegalArgumentException e) {
            throw new LockConfigException(file + " has a broken \\u escape. Write a backslash itself as \\\\.");
        }
        for (String key : new TreeSet<>(properties.stringPropertyNames())) {
            String value = properties.getProperty(key).strip();
            try {
                set(key, value);
            } catch (LockConfigException e) {
                // An unknown word on its own may be a password that was wrapped, or has lost its = sign, or a
                // line of a pasted key, which may end in more of them.
                throw value.matches("=*")
                        ? new LockConfigException(file + " has a line with no known key and no value. Write each"
                                + " setting on one line, as key=value.")
                        : e;
            }
        }
    }

    /** Applies the environment, and then the system properties. */
    public void readOverrides(Map<String, String> environment, Properties system) {
        environment.forEach((variable, value) -> {
            String key = keys.ofVariable(variable);
            if (key != null) {
                set(key, value);
            }
        });
        for (String key : system.stringPropertyNames()) {
            if (key.startsWith(Keys.PREFIX)) {
                set(key, system.getProperty(key));
            }
        }
    }

    /** Checks everything that can be checked without I/O. */
    public List<UseCase> resolve() {
        return new UseCases(backends, values, connections).resolve();
    }
}
