package dev.holdfast.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;

class SmallestClassPathTest {
    private static final String REQUIRED = "(lock-(api|spring|micrometer)|spring-boot(-autoconfigure)?"
            + "|spring-(core|beans|context|aop|expression|tx)|commons-logging|micrometer-(observation|commons))"
            + "-\\d.*";

    @EnableAutoConfiguration
    static class Service {
        @Locked("'order:' + #id")
        String nameOfLock(int id) {
            return CurrentHold.get().name();
        }

        public static void main(String[] arguments) {
            try (ConfigurableApplicationContext context = SpringApplication.run(Service.class, arguments)) {
                System.out.println("Held " + context.getBean(Service.class).nameOfLock(7));
            }
        }
    }

    @Test
    void locksWithNoOptionalLibrary() throws Exception {
        String classPath = Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
                .filter(entry -> Files.isDirectory(Path.of(entry))
                        ? entry.matches(".*lock-(api|micrometer|spring).target.[a-z-]+")
                        : Path.of(entry).getFileName().toString().matches(REQUIRED))
                .collect(Collectors.joining(File.pathSeparator));
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        Process service = new ProcessBuilder(
                        java,
                        "-XX:TieredStopAtLevel=1",
                        "-cp",
                        classPath,
                        Service.class.getName(),
                        "--holdfast.url=mem:")
                .redirectErrorStream(true)
                .start();
        assertThat(new String(service.getInputStream().readAllBytes(), UTF_8)).contains("Held order:7");
        assertThat(service.waitFor()).isZero();
    }
}
