package dev.holdfast.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.LockClient;
import dev.holdfast.LockConfigException;
import dev.holdfast.testbed.Certificates;
import dev.holdfast.testbed.SqlTls;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class SqlTlsTest {
    @ParameterizedTest
    @CsvSource({
        "jdbc:mysql://db/x?useSSL=true, &sslMode=VERIFY_IDENTITY",
        "jdbc:mysql://db/x?a=b&sslMode=VERIFY_CA&c=d, &sslMode=VERIFY_IDENTITY",
        "jdbc:mysql://db/x?useSSL=false, ''",
        "jdbc:postgresql://db/x?sslmode=require, &sslmode=verify-full",
        "jdbc:postgresql://db/x?password=sslmode=require, ''",
        "jdbc:postgresql://db/x, ''"
    })
    void aUrlThatAsksForTlsGetsVerification(String url, String added) {
        assertThat(DriverUrl.verifyingTls(url)).isEqualTo(url + added);
    }

    @ParameterizedTest
    @EnumSource(Db.class)
    @Tag("long")
    void aWrongHostOrAnUnknownAuthorityIsRefusedUnlessTheChecksAreTurnedOff(Db db) throws Exception {
        try (Certificates certificates = Certificates.create();
                Certificates strangers = Certificates.create();
                SqlTls server = db == Db.MARIADB
                        ? SqlTls.mariaDb(certificates, certificates.wrongHost())
                        : SqlTls.postgres(certificates, certificates.wrongHost())) {
            String distrusting = server.url()
                    .replace(
                            certificates.authority().getParent().toString(),
                            strangers.authority().getParent().toString());
            for (String url : new String[] {server.url(), distrusting}) {
                assertThatThrownBy(Db.client(url)::build)
                        .isInstanceOf(LockConfigException.class)
                        .hasMessageContaining("tls-verify")
                        .hasMessageNotContaining(Certificates.PASSWORD);
            }
            try (LockClient client = Db.client(server.urlWithoutTrust())
                    .set("holdfast.tls-verify", "false")
                    .build()) {
                client.lock("a").acquire(Db.PATIENCE).close();
            }
        }
    }
}
