package dev.holdfast.redis;

import static dev.holdfast.redis.Clients.PATIENCE;
import static dev.holdfast.redis.Clients.soon;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.resolver.dns.DnsNameResolverBuilder;
import io.netty.resolver.dns.SingletonDnsServerAddressStreamProvider;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Look-ups, against a name server of the test's own. */
class HostsTest {
    private static final Address PRIMARY = new Address("primary.test", 6379);

    @RegisterExtension
    final Clients clients = new Clients();

    /** Every name leads to 127.0.0.x for an hour, or with 0 does not exist. */
    private volatile int lastByte;

    private Hosts hosts;

    @BeforeEach
    void startNameServer() throws IOException {
        DatagramSocket socket = clients.add(new DatagramSocket(0, InetAddress.getLoopbackAddress()));
        new Thread(() -> serve(socket)).start();
        Loop loop = Loop.open(opened -> opened);
        clients.add(loop::close);
        var only = new SingletonDnsServerAddressStreamProvider((InetSocketAddress) socket.getLocalSocketAddress());
        hosts = new Hosts(
                loop,
                PATIENCE,
                () -> new DnsNameResolverBuilder().nameServerProvider(only).searchDomains(List.of()));
    }

    @Test
    void aNameIsFollowedWhenItAppearsAndWhenItMoves() {
        assertThatThrownBy(this::find).hasMessageContainingAll("unknown host", PRIMARY.host());
        lastByte = 2;
        assertThat(find()).isEqualTo("127.0.0.2");
        lastByte = 3;
        soon().until(() -> find().equals("127.0.0.3"));
    }

    private String find() {
        return hosts.find(PRIMARY).join().getAddress().getHostAddress();
    }

    private void serve(DatagramSocket socket) {
        try {
            while (true) {
                DatagramPacket packet = new DatagramPacket(new byte[512], 512);
                socket.receive(packet);
                packet.setLength(answer(ByteBuffer.wrap(packet.getData())));
                socket.send(packet);
            }
        } catch (IOException closed) {
            // The test is over.
        }
    }

    /** Turns a query into its answer (RFC 1035, section 4.1), and returns the length. */
    private int answer(ByteBuffer message) {
        int last = lastByte;
        message.position(12 + PRIMARY.host().length() + 2);
        boolean found = message.getInt() == 0x0001_0001 && last > 0; // Type A, class IN.
        message.putShort(2, (short) (last > 0 ? 0x8180 : 0x8183));
        message.putShort(6, (short) (found ? 1 : 0)).putInt(8, 0);
        if (found) {
            message.putShort((short) 0xC00C).putInt(0x0001_0001).putInt(3600);
            message.putShort((short) 4).putInt(0x7F00_0000 + last);
        }
        return message.position();
    }
}
