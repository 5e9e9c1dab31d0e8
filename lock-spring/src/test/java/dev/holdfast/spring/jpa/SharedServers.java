package dev.holdfast.spring.jpa;

import dev.holdfast.testbed.PostgresServer;
import java.util.UUID;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** Gives tests one PostgreSQL and one {@link Bank}. JUnit closes them when the last test has run. */
final class SharedServers implements ParameterResolver {
    /** Creates an empty database, and returns its URL. */
    static String newDatabase(PostgresServer server) {
        String name = "db_" + UUID.randomUUID().toString().replace("-", "");
        sql(server.url()).execute("CREATE DATABASE " + name);
        return server.url().replace("/" + PostgresServer.DATABASE + "?", "/" + name + "?");
    }

    static JdbcTemplate sql(String url) {
        return new JdbcTemplate(new DriverManagerDataSource(url));
    }

    @Override
    public boolean supportsParameter(ParameterContext parameter, ExtensionContext test) {
        Class<?> type = parameter.getParameter().getType();
        return type == PostgresServer.class || type == ConfigurableApplicationContext.class;
    }

    @Override
    public Object resolveParameter(ParameterContext parameter, ExtensionContext test) {
        ExtensionContext.Store store = test.getRoot().getStore(ExtensionContext.Namespace.create(getClass()));
        PostgresServer server = store.computeIfAbsent("database", key -> PostgresServer.start(), PostgresServer.class);
        if (parameter.getParameter().getType() == PostgresServer.class) {
            return server;
        }
        // A force-release takes up to a lease, so the names that tests revoke have a short one.
        return store.computeIfAbsent(
                "bank",
                key -> Bank.start(
                        newDatabase(server),
                        "holdfast.url=mem:" + UUID.randomUUID(),
                        "holdfast.use.brief.names=brief:*",
                        "holdfast.use.brief.url=mem:" + UUID.randomUUID(),
                        "holdfast.use.brief.lease=3s"));
    }
}
