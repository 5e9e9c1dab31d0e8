package dev.holdfast.flashsale;

import dev.holdfast.LockClient;
import dev.holdfast.jdbc.SqlFence;
import java.sql.SQLException;
import java.time.Duration;
import javax.sql.DataSource;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;
import org.springframework.stereotype.Component;

/** Creates the tables and the stock. Instances may start together, so they take turns. */
@Component
record Schema(
        LockClient locks,
        DataSource database,
        @Value("${sale.item}") String item,
        @Value("${sale.stock}") int stock) implements InitializingBean {

    @Override
    public void afterPropertiesSet() throws SQLException, InterruptedException {
        locks.lock("schema").call(Duration.ofMinutes(1), hold -> {
            SqlFence.createTable(database);
            new ResourceDatabasePopulator(new ClassPathResource("sale.sql")).execute(database);
            return JdbcClient.create(database)
                    .sql("INSERT INTO stock SELECT ?, ? WHERE NOT EXISTS (SELECT 1 FROM stock WHERE item = ?)")
                    .params(item, stock, item)
                    .update();
        });
    }
}
