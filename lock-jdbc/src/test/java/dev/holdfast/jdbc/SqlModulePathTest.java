package dev.holdfast.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import dev.holdfast.LockClient;
import java.io.File;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.DriverManager;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.slf4j.Logger;

class SqlModulePathTest {
    private static final String MAIN = """
            public class Main {
                public static void main(String[] urls) throws Exception {
                    try (var client = dev.holdfast.LockClient.builder().url(urls[0]).set("holdfast.timeout", "30s").build();
                            var hold = client.lock("a").acquire(java.time.Duration.ofMinutes(1))) {
                        System.out.println("valid: " + hold.isValid());
                    }
                    dev.holdfast.LockClient.connect(urls[1]);
                }
            }
            """;

    @ParameterizedTest
    @EnumSource(Db.class)
    @Timeout(180)
    void oneDriverIsEnoughAndAMissingOneIsNamed(Db db, @TempDir Path directory) throws Exception {
        String url = db.fresh();
        List<String> modules = new ArrayList<>();
        for (Class<?> type : List.of(
                LockClient.class,
                SqlFence.class,
                HikariDataSource.class,
                Logger.class,
                DriverManager.getDriver(url).getClass())) {
            modules.add(location(type));
        }
        Path main = Files.writeString(directory.resolve("Main.java"), MAIN);
        String other = db.pick(Db.POSTGRES, Db.MARIADB).shared().url();
        Process app = new ProcessBuilder(
                        Db.JAVA,
                        "-XX:TieredStopAtLevel=1",
                        "-p",
                        String.join(File.pathSeparator, modules),
                        "--add-modules=dev.holdfast",
                        main.toString(),
                        url,
                        other)
                .redirectErrorStream(true)
                .start();
        assertThat(new String(app.getInputStream().readAllBytes(), UTF_8))
                .contains(
                        "valid: true",
                        "LockConfigException",
                        db.pick("org.postgresql:postgresql", "mysql-connector-j"));
    }

    private static String location(Class<?> type) throws URISyntaxException {
        return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI())
                .toString();
    }
}
