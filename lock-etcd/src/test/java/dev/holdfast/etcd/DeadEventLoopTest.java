package dev.holdfast.etcd;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockException;
import dev.holdfast.tck.ChildJvm;
import dev.holdfast.testbed.EtcdServer;
import io.grpc.internal.SharedResourceHolder;
import io.netty.channel.EventLoopGroup;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.reflect.Field;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A full heap can end the threads that gRPC shares across the JVM, while the engine itself meets no error. */
@Tag("long")
class DeadEventLoopTest {
    @Test
    void clientRecoversWhenAFullHeapHasEndedTheSharedThreads() throws Exception {
        try (EtcdServer server = EtcdServer.start();
                ChildJvm child = ChildJvm.start(Child.class, Map.of("url", server.url()), List.of(), false)) {
            assertThat(child.output().readLine()).withFailMessage(child::log).isEqualTo("recovered");
        }
    }

    /** The child JVM. */
    static final class Child {
        private static final Duration LEASE = Duration.ofSeconds(2);

        private Child() {}

        public static void main(String[] args) throws Exception {
            String url = ChildJvm.readKeys(new BufferedReader(new InputStreamReader(System.in, UTF_8)))
                    .get("url");
            LockClient client = LockClient.builder().url(url).lease(LEASE).build();
            client.lock("a").call(Duration.ofSeconds(30), Hold::token);
            sharedThreads().shutdownGracefully(0, 0, TimeUnit.SECONDS).await();
            assertThatThrownBy(() -> System.out.println(new long[1 << 28].length))
                    .isInstanceOf(OutOfMemoryError.class);
            await().atMost(Duration.ofMinutes(1))
                    .ignoreExceptionsInstanceOf(LockException.class)
                    .until(() -> client.lock("a").call(LEASE, hold -> {
                        Thread.sleep(LEASE);
                        return hold.isValid();
                    }));
            System.out.println("recovered");
        }

        @SuppressWarnings("unchecked")
        private static EventLoopGroup sharedThreads() throws ReflectiveOperationException {
            Field group = Class.forName("io.grpc.netty.Utils").getField("DEFAULT_WORKER_EVENT_LOOP_GROUP");
            group.setAccessible(true);
            return SharedResourceHolder.get((SharedResourceHolder.Resource<EventLoopGroup>) group.get(null));
        }
    }
}
