package dev.holdfast.jdbc;

import static dev.holdfast.spi.Request.Action.ENQUEUE;
import static dev.holdfast.spi.Request.Action.RELEASE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.spi.Claim;
import dev.holdfast.spi.Outcome;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Each size of batch is a statement of its own, and one that the server has prepared stays on the client's heap too. */
class MariaDbStatementCacheTest {
    @Test
    void largeBatchesOfEverySizeLeaveNoPreparedStatementBehind() {
        String url = Db.MARIADB.fresh();
        try (Bare client = new Bare(url, Bare.LONG)) {
            long before = prepared(url);
            for (int size = 40; size < 80; size++) {
                List<Claim> claims = IntStream.range(0, size)
                        .mapToObj(i -> client.claim("order:" + i))
                        .toList();
                assertThat(client.send(ENQUEUE, claims)).hasOnlyElementsOfType(Outcome.Granted.class);
                client.send(RELEASE, claims);
            }
            // The client's periodic checks prepare a few.
            assertThat(prepared(url) - before).isLessThan(20);
            assertThat(Db.count(url, "holdfast_lock")).isZero();
        }
    }

    private static long prepared(String url) {
        String status = "SELECT variable_value FROM information_schema.global_status";
        return Long.parseLong(Db.sql(url, status + " WHERE variable_name = 'PREPARED_STMT_COUNT'")
                .getFirst());
    }
}
