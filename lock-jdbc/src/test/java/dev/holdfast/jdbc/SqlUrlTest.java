package dev.holdfast.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.LockConfigException;
import dev.holdfast.testbed.Ports;
import java.io.ByteArrayOutputStream;
import java.nio.charset.Charset;
import java.util.logging.Logger;
import java.util.logging.SimpleFormatter;
import java.util.logging.StreamHandler;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SqlUrlTest {
    @Test
    void theDriversSimpleQueryModeIsRefusedByName() {
        assertThatThrownBy(Db.client(Db.POSTGRES.fresh() + "&preferQueryMode=simple")::build)
                .isInstanceOf(LockConfigException.class)
                .hasMessageContaining("preferQueryMode=simple");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "shop:hunter2@127.0.0.1/shop",
                "shop:hunter2/x@127.0.0.1:PORT/shop",
                "127.0.0.1:PORT?password=hunter2",
                "127.0.0.1:PORT/shop/?password=hunter2"
            })
    void aMistypedPostgresUrlKeepsItsPasswordOutOfTheDriversLog(String rest) {
        String url = "jdbc:postgresql://" + rest.replace("PORT", Integer.toString(Ports.free()));
        ByteArrayOutputStream logged = new ByteArrayOutputStream();
        StreamHandler handler = new StreamHandler(logged, new SimpleFormatter());
        Logger log = Logger.getLogger("org.postgresql");
        log.addHandler(handler);
        try {
            assertThatThrownBy(Db.client(url)::build)
                    .isInstanceOf(LockConfigException.class)
                    .hasMessageNotContaining("hunter2");
        } finally {
            log.removeHandler(handler);
            handler.close();
        }
        assertThat(logged.toString(Charset.defaultCharset())).doesNotContain("hunter2");
    }
}
