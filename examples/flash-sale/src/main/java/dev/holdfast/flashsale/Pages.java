package dev.holdfast.flashsale;

import dev.holdfast.LockClient;
import java.time.Duration;
import java.util.Optional;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Service;

/** Each item's page, in a cache that the instances share. However many buyers miss it together, one rebuilds it. */
@Service
record Pages(LockClient locks, JdbcClient sql, Shop shop) {

    String of(String item) throws InterruptedException {
        return locks.singleFlight("page:" + item).get(Duration.ofMinutes(1), () -> cached(item), hold -> rebuild(item));
    }

    private Optional<String> cached(String item) {
        return sql.sql("SELECT page FROM page_cache WHERE item = ?")
                .param(item)
                .query(String.class)
                .optional();
    }

    private String rebuild(String item) {
        String page = "Flash sale of " + item + ": only " + shop.remaining(item) + " pairs";
        sql.sql("INSERT INTO page_cache VALUES (?, ?)").params(item, page).update();
        return page;
    }
}
