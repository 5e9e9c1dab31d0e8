package dev.holdfast.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.jar.JarFile;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Section 4(d) of the Apache License asks whoever passes a library on to pass on its NOTICE file. */
class NoticesIT {
    @ParameterizedTest
    @CsvSource({
        "dev/holdfast/cli, NOTICE, META-INF/third-party",
        "io/netty/channel, third-party/netty-NOTICE.txt, Copyright 2014 The Netty Project",
        "io/netty/util, third-party/netty-LICENSES.txt, QOS.ch",
        "io/netty/internal/tcnative, third-party/netty-tcnative-NOTICE.txt, Tomcat Native",
        "io/grpc, third-party/grpc-NOTICE.txt, The gRPC Authors",
        "io/perfmark, third-party/perfmark-NOTICE.txt, Google LLC",
        "io/etcd, third-party/jetcd-NOTICE.txt, Guava",
        "io/vertx, third-party/vertx-NOTICE.txt, Eclipse Vert.x",
        "org/apache/zookeeper, third-party/zookeeper-NOTICE.txt, Apache ZooKeeper",
        "com/codahale/metrics, third-party/metrics-NOTICE.txt, Yammer",
        "org/xerial/snappy, third-party/snappy-NOTICE.txt, Snappy",
        "org/apache/curator, third-party/curator-client-jar/META-INF/NOTICE, Apache Software Foundation",
    })
    void theFlatJarCarriesTheNoticeOf(String classes, String notice, String words) throws IOException {
        try (JarFile jar = new JarFile(Cli.JAR.toFile())) {
            assertThat(jar.stream().anyMatch(entry -> entry.getName().startsWith(classes + "/")))
                    .as("the library is in the jar")
                    .isTrue();
            var entry = jar.getEntry("META-INF/" + notice);
            assertThat(entry).as(notice).isNotNull();
            assertThat(new String(jar.getInputStream(entry).readAllBytes(), UTF_8))
                    .contains(words);
        }
    }
}
