package dev.holdfast.spring.jpa;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.LockClient;
import dev.holdfast.spring.HoldfastAutoConfiguration;
import dev.holdfast.testbed.PostgresServer;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.flyway.autoconfigure.FlywayAutoConfiguration;
import org.springframework.boot.flyway.autoconfigure.FlywayMigrationStrategy;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.liquibase.autoconfigure.LiquibaseAutoConfiguration;
import org.springframework.boot.test.context.assertj.AssertableApplicationContext;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;

/** The locks are kept in the application's own database, which is new, and which a migration tool manages. */
@Timeout(180)
@ExtendWith(SharedServers.class)
class SharedDatabaseTest {
    private String database;

    @BeforeEach
    void createDatabase(PostgresServer server) {
        database = SharedServers.newDatabase(server);
    }

    record NeedsLocks(LockClient locks) {}

    private ApplicationContextRunner application(String tool) {
        return new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(
                        HoldfastAutoConfiguration.class,
                        DataSourceAutoConfiguration.class,
                        tool.equals("flyway") ? FlywayAutoConfiguration.class : LiquibaseAutoConfiguration.class))
                .withUserConfiguration(NeedsLocks.class)
                .withPropertyValues(
                        "spring.datasource.url=" + database,
                        "spring.flyway.locations=classpath:bank/flyway",
                        "spring.liquibase.change-log=classpath:bank/liquibase/changelog.sql",
                        "holdfast.timeout=30s");
    }

    private List<String> tables() {
        return SharedServers.sql(database)
                .queryForList("SELECT schemaname || '.' || tablename FROM pg_tables", String.class);
    }

    private void assertMigratedAndLocking(AssertableApplicationContext context) throws InterruptedException {
        assertThat(context).hasNotFailed();
        context.getBean(LockClient.class)
                .lock("a")
                .acquire(Duration.ofMinutes(1))
                .close();
        assertThat(tables()).contains("public.account", "public.holdfast_lock");
    }

    @ParameterizedTest
    @CsvSource({"flyway, URL", "flyway, bean:dataSource", "liquibase, URL"})
    void theMigrationRunsBeforeTheLockTablesAreCreated(String tool, String store) {
        application(tool)
                .withPropertyValues("holdfast.url=" + store.replace("URL", database))
                .run(this::assertMigratedAndLocking);
    }

    @ParameterizedTest
    @CsvSource({"holdfast, URL", "holdfast, bean:dataSource", "holdfast.use.sql, bean:dataSource"})
    void theSchemaAndThePrefixPlaceTheTablesInASchemaThatTheMigrationCreates(String keys, String store) {
        application("flyway")
                .withPropertyValues("spring.flyway.schemas=public,locks")
                .withPropertyValues("holdfast.url=mem:", "holdfast.use.sql.names=a")
                .withPropertyValues(
                        keys + ".url=" + store.replace("URL", database),
                        keys + ".schema=locks",
                        keys + ".tablePrefix=shop_")
                .run(context -> {
                    assertThat(context).hasNotFailed();
                    assertThat(tables())
                            .contains("public.account", "locks.shop_lock")
                            .noneMatch(table -> table.contains("holdfast_"));
                });
    }

    @Test
    void aClientThatTheApplicationDeclaresWaitsForTheMigration() {
        application("flyway")
                .withBean(
                        LockClient.class,
                        () -> LockClient.builder()
                                .url(database)
                                .set("holdfast.timeout", "30s")
                                .build())
                .run(this::assertMigratedAndLocking);
    }

    @Test
    void aUseCaseFromThePropertiesFileWaitsForTheMigration(@TempDir Path folder) throws Exception {
        Files.write(
                folder.resolve("holdfast.properties"),
                List.of("holdfast.use.sql.names=a", "holdfast.use.sql.url=" + database));
        try (URLClassLoader loader = new URLClassLoader(
                new URL[] {folder.toUri().toURL()}, getClass().getClassLoader())) {
            application("flyway")
                    .withClassLoader(loader)
                    .withPropertyValues("holdfast.url=mem:")
                    .run(this::assertMigratedAndLocking);
        }
    }

    static class LockedMigration {
        @Bean
        FlywayMigrationStrategy strategy(LockClient locks) {
            return flyway -> {
                try (var _ = locks.lock("migration").tryAcquire().orElseThrow()) {
                    flyway.migrate();
                }
            };
        }
    }

    @Test
    void aMigrationCanUseAClientOnAnotherKindOfStore() {
        application("flyway")
                .withUserConfiguration(LockedMigration.class)
                .withPropertyValues("holdfast.url=mem:")
                .run(context -> {
                    assertThat(context).hasNotFailed();
                    assertThat(tables()).contains("public.account");
                });
    }

    /** Open-in-view keeps a request's connection while it waits, so the waiters use up the pool. */
    @Test
    @Tag("long")
    void aWholeServiceLocksOverItsOwnPoolWithMoreRequestsThanConnections() throws Exception {
        try (ConfigurableApplicationContext bank = Bank.start(database, "holdfast.url=bean:dataSource")) {
            SharedServers.sql(database).update("INSERT INTO account (id, balance) VALUES (1, 0)");
            assertThat(Bank.post(bank, 30, i -> "/passed/1")).containsOnly(200);
            assertThat(bank.getBean(Accounts.class).findById(1L).orElseThrow().balance)
                    .isEqualTo(100);
        }
    }
}
