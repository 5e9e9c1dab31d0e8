package dev.holdfast.etcd;

import dev.holdfast.testbed.EtcdServer;
import io.etcd.jetcd.Client;
import io.etcd.jetcd.ClientBuilder;
import io.grpc.ClientInterceptor;
import java.util.List;

/** Makes jetcd clients whose calls a test can watch and spoil. */
final class Intercepted {
    private Intercepted() {}

    static Client client(EtcdServer server, ClientInterceptor... interceptors) {
        ClientBuilder builder = Client.builder().endpoints("http://" + server.address());
        List.of(interceptors).forEach(builder::interceptor);
        return builder.build();
    }
}
