package dev.holdfast.spring;

import dev.holdfast.LockClient;
import java.util.List;
import java.util.Set;
import javax.sql.DataSource;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.sql.init.dependency.DependsOnDatabaseInitializationDetector;
import org.springframework.core.env.Environment;
import org.springframework.core.io.ClassPathResource;
import org.springframework.core.io.FileSystemResource;

/**
 * Makes a client that may keep its locks in SQL start after Flyway, Liquibase and Boot's SQL scripts. It creates its
 * tables when it connects, and Flyway refuses a new schema that is not empty. Any other client is left free to start
 * first, so that a migration can use it. Boot loads this class, through {@code spring.factories}.
 */
record DatabaseOrder(Environment environment) implements DependsOnDatabaseInitializationDetector {
    private static final String FILE = "holdfast.properties";

    @Override
    public Set<String> detect(ConfigurableListableBeanFactory beans) {
        if (LockClient.backends().stream()
                .noneMatch(backend -> backend.schemes().contains("jdbc"))) {
            return Set.of();
        }
        // Spring does not see a URL that is in the client's own file, or in the application's code.
        List<String> urls = ClientProperties.urls(environment);
        return urls.isEmpty() || hasOwnFile() || urls.stream().anyMatch(url -> isSql(url, beans))
                ? Set.of(beans.getBeanNamesForType(LockClient.class, true, false))
                : Set.of();
    }

    private static boolean hasOwnFile() {
        return new FileSystemResource(FILE).exists() || new ClassPathResource(FILE).exists();
    }

    private static boolean isSql(String url, ConfigurableListableBeanFactory beans) {
        if (!url.startsWith(ClientProperties.BEAN)) {
            return url.startsWith("jdbc:");
        }
        String name = url.substring(ClientProperties.BEAN.length());
        Class<?> type = beans.containsBean(name) ? beans.getType(name, false) : null;
        return type == null || DataSource.class.isAssignableFrom(type);
    }
}
