package dev.holdfast.flashsale;

import dev.holdfast.spring.RunOnce;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

/** A job that every instance fires, and one runs. */
@Component
class SalesReport {
    private final JdbcClient sql;

    SalesReport(JdbcClient sql) {
        this.sql = sql;
    }

    @Scheduled(cron = "*/3 * * * * *")
    @RunOnce(name = "sales-report", atLeast = "2s")
    void write() {
        sql.sql("INSERT INTO sales_reports SELECT CURRENT_TIMESTAMP(3), COUNT(*) FROM orders")
                .update();
    }
}
