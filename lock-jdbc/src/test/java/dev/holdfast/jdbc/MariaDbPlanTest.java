package dev.holdfast.jdbc;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.sql.Connection;
import java.sql.DriverManager;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class MariaDbPlanTest {
    private static final String ROWS_READ = "SELECT variable_value FROM /*M! information_schema */"
            + " /*!80000 performance_schema */ .session_status WHERE variable_name = 'Handler_read_next'";

    @Test
    void aLookAtALongQueueReadsOnlyItsFront() throws Exception {
        String url = Db.MARIADB.fresh();
        Db.MARIADB.runFile(url, "schema-mysql.sql");
        String claims = IntStream.rangeClosed(2, 2000)
                .mapToObj(seq -> "('default/a', %d, %<d, 's', 0, '', FALSE)".formatted(seq))
                .collect(joining(", "));
        Db.sql(url, "INSERT INTO holdfast_lock VALUES " + claims);
        try (Connection connection = DriverManager.getConnection(url)) {
            Step look = Dialect.MARIADB.step("queues", Map.of("names", List.of("default/a"), "most", 18));
            assertThat(look.run(connection).rows()).hasSize(18);
            assertThat(Long.parseLong(Db.sql(connection, ROWS_READ).get(0))).isBetween(17L, 100L);
        }
    }
}
