package dev.holdfast.jdbc;

import com.zaxxer.hikari.HikariDataSource;
import dev.holdfast.BackendInfo;
import dev.holdfast.spi.Backend;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.StoreConfig;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.Set;
import java.util.function.UnaryOperator;

/**
 * Lets the kit, which takes a URL, reach the store over an application's DataSource: a pool of two with autocommit off.
 */
public final class PooledBackend implements Backend {
    private final JdbcBackend jdbc = new JdbcBackend();

    static String url(String jdbcUrl, String isolation) {
        String driver = jdbcUrl.split(":", 3)[1];
        return "pooled:" + jdbcUrl.substring(jdbcUrl.indexOf("//")).replace("?user=", "?username=") + "&driver="
                + driver + "&isolation=" + isolation;
    }

    @Override
    public BackendInfo info() {
        BackendInfo real = jdbc.info();
        return new BackendInfo(
                "pooled", Set.of("pooled"), real.consistency(), real.capabilities(), Set.of("driver", "isolation"));
    }

    @Override
    public LockStore open(StoreConfig config, LockStore.Listener listener) {
        HikariDataSource pool = new HikariDataSource();
        pool.setJdbcUrl(
                "jdbc:" + config.option("driver") + "://" + config.endpoints(0).get(0) + "/" + config.path());
        pool.setUsername(config.username());
        pool.setPassword(config.password());
        pool.setMaximumPoolSize(2);
        pool.setMinimumIdle(0);
        pool.setAutoCommit(false);
        pool.setTransactionIsolation(config.option("isolation"));
        Runnable closePool = () -> Lane.thread("pool-close", pool::close).start();
        try {
            LockStore store = jdbc.open(after(StoreConfig.class, config, "connection", none -> pool), listener);
            return after(LockStore.class, store, "close", nothing -> {
                closePool.run();
                return nothing;
            });
        } catch (RuntimeException e) {
            closePool.run();
            throw e;
        }
    }

    /** The same object, with one method's result passed through {@code change}. */
    private static <T> T after(Class<T> type, T real, String name, UnaryOperator<Object> change) {
        return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, (proxy, method, args) -> {
            try {
                Object result = method.invoke(real, args);
                return method.getName().equals(name) ? change.apply(result) : result;
            } catch (InvocationTargetException e) {
                throw e.getCause();
            }
        }));
    }
}
