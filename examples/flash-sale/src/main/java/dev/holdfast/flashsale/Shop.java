package dev.holdfast.flashsale;

import dev.holdfast.jdbc.SqlFence;
import dev.holdfast.spring.CurrentHold;
import dev.holdfast.spring.Locked;
import java.sql.SQLException;
import javax.sql.DataSource;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.datasource.DataSourceUtils;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

/** Sells an item: never more than its stock, and once to each buyer. */
@Service
class Shop {
    enum Outcome {
        ORDERED,
        ALREADY_ORDERED,
        SOLD_OUT
    }

    private final DataSource database;
    private final JdbcClient sql;

    Shop(DataSource database) {
        this.database = database;
        this.sql = JdbcClient.create(database);
    }

    @Locked(value = "'stock:' + #item", waitFor = "1m")
    @Transactional(rollbackFor = SQLException.class)
    Outcome buy(String item, String buyer) throws SQLException {
        // If this instance was paused past its lease and another has sold since, the database refuses it here.
        SqlFence.check(DataSourceUtils.getConnection(database), CurrentHold.get());

        if (number("SELECT COUNT(*) FROM orders WHERE item = ? AND buyer = ?", item, buyer) > 0) {
            return Outcome.ALREADY_ORDERED;
        }
        int remaining = remaining(item);
        if (remaining == 0) {
            return Outcome.SOLD_OUT;
        }
        sql.sql("UPDATE stock SET remaining = ? WHERE item = ?")
                .params(remaining - 1, item)
                .update();
        sql.sql("INSERT INTO orders VALUES (?, ?)").params(item, buyer).update();
        return Outcome.ORDERED;
    }

    int remaining(String item) {
        return number("SELECT remaining FROM stock WHERE item = ?", item);
    }

    private int number(String query, Object... parameters) {
        return sql.sql(query).params(parameters).query(Integer.class).single();
    }
}
