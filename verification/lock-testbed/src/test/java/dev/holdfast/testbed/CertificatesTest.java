package dev.holdfast.testbed;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.testbed.Certificates.Identity;
import java.security.KeyStore;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLHandshakeException;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class CertificatesTest {
    @AutoClose
    private static final Certificates CERTIFICATES = Certificates.create();

    @Test
    void serverAndClientAcceptEachOther() throws Exception {
        assertThat(ping(CERTIFICATES.server())).isEqualTo("+PONG");
    }

    @Test
    void theWrongHostIsRefused() {
        assertThatThrownBy(() -> ping(CERTIFICATES.wrongHost()))
                .isInstanceOf(SSLHandshakeException.class)
                .hasMessageContaining("127.0.0.1");
    }

    private static String ping(Identity server) throws Exception {
        try (LocalProcess redis = RedisServer.process()) {
            redis.command("--port", 0, "--tls-port", redis.port(), "--tls-ca-cert-file", CERTIFICATES.authority())
                    .command("--tls-cert-file", server.certificate(), "--tls-key-file", redis.copy(server.key()))
                    .start();
            try (SSLSocket socket = (SSLSocket) client().getSocketFactory().createSocket("127.0.0.1", redis.port())) {
                SSLParameters parameters = socket.getSSLParameters();
                parameters.setEndpointIdentificationAlgorithm("HTTPS");
                socket.setSSLParameters(parameters);
                socket.getOutputStream().write("PING\r\n".getBytes(UTF_8));
                return new String(socket.getInputStream().readNBytes(5), UTF_8);
            }
        }
    }

    private static SSLContext client() throws Exception {
        char[] password = Certificates.PASSWORD.toCharArray();
        KeyManagerFactory keys = KeyManagerFactory.getInstance("PKIX");
        keys.init(KeyStore.getInstance(CERTIFICATES.client("app").keyStore().toFile(), password), password);
        TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
        trust.init(KeyStore.getInstance(CERTIFICATES.trustStore().toFile(), password));
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
        return context;
    }
}
