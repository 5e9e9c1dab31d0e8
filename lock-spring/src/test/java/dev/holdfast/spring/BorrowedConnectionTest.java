package dev.holdfast.spring;

import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import dev.holdfast.LockClient;
import dev.holdfast.spring.call.RunningCalls;
import dev.holdfast.testbed.Deployment;
import dev.holdfast.testbed.EtcdServer;
import dev.holdfast.testbed.PostgresServer;
import dev.holdfast.testbed.RedisServer;
import dev.holdfast.testbed.ZooKeeperServer;
import io.etcd.jetcd.Client;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.function.Supplier;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.retry.RetryOneTime;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.redisson.Redisson;
import org.redisson.config.Config;
import org.springframework.beans.factory.support.AbstractBeanDefinition;

/** The application's own connection, under the library versions that Boot manages. */
class BorrowedConnectionTest extends SpringCase {
    @Test
    void aRedissonClient() {
        try (RedisServer server = RedisServer.start()) {
            Config config = new Config();
            config.useSingleServer().setAddress(server.plainUrl());
            locksOverItUntilShutdown(server, () -> Redisson.create(config), "holdfast.use.orders.restart-grace=0");
        }
    }

    @Test
    @Tag("long")
    void aCuratorFramework() {
        try (ZooKeeperServer server = ZooKeeperServer.start()) {
            locksOverItUntilShutdown(server, () -> {
                CuratorFramework curator = CuratorFrameworkFactory.newClient(server.address(), new RetryOneTime(100));
                curator.start();
                return curator;
            });
        }
    }

    @Test
    @Tag("long")
    void aJetcdClient() {
        try (EtcdServer server = EtcdServer.start()) {
            locksOverItUntilShutdown(server, Client.builder().endpoints("http://" + server.address())::build);
        }
    }

    @Test
    @Tag("long")
    void aDataSource() {
        try (PostgresServer server = PostgresServer.start()) {
            locksOverItUntilShutdown(server, () -> {
                HikariDataSource pool = new HikariDataSource();
                pool.setJdbcUrl(server.url());
                return pool;
            });
        }
    }

    private void locksOverItUntilShutdown(Deployment server, Supplier<Object> connection, String... properties) {
        String prefix = "holdfast.use.orders.";
        application(LockedTest.Orders.class)
                .withPropertyValues(prefix + "names=order:*", prefix + "url=bean:own")
                .withPropertyValues("holdfast.close-wait=0", "holdfast.timeout=20s", "orders.wait=1m")
                .withPropertyValues(properties)
                .withBean(
                        "own",
                        Object.class,
                        connection,
                        bean -> bean.setDestroyMethodName(AbstractBeanDefinition.INFER_METHOD))
                .run(context -> {
                    assertThat(context.getBeanFactory().getDependentBeans("own"))
                            .contains("lockClient");
                    RunningCalls calls = context.getBean(RunningCalls.class);
                    CompletableFuture<String> finish = new CompletableFuture<>();
                    CompletableFuture<String> body = inThread(
                            () -> context.getBean(LockedTest.Orders.class).update(1, finish::get));
                    try (LockClient other = LockClient.builder()
                            .url(server.url())
                            .set("holdfast.timeout", "20s")
                            .build()) {
                        until(() -> finish.getNumberOfDependents() > 0);
                        CompletableFuture<Object> closed = inThread(Executors.callable(context::close));
                        until(() -> !calls.isRunning());
                        assertThat(other.lock("order:1").tryAcquire()).isEmpty();
                        finish.complete("done");
                        assertThat(body.get()).isEqualTo("done");
                        closed.get();
                        assertThat(other.inspect("order:1")).isEmpty();
                    }
                });
    }
}
