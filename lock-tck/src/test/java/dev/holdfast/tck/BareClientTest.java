package dev.holdfast.tck;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.LockClient;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.spi.Backend;
import dev.holdfast.spi.StoreConfig;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The kit asks no more of {@link Backend#open} than the engine does. */
class BareClientTest {
    private final Subject subject = new Subject(new MemTckTest());
    private final Tap tap = new Tap(subject.backend);
    private final LockClient client = subject.connect(subject.builder("tck-" + Subject.unique(), tap));
    private final List<String> triedAs = new ArrayList<>();

    @AfterEach
    void close() {
        client.close();
    }

    @Test
    void aFailedOpenIsTriedAgainUnderANewIdentity() throws Exception {
        try (BareClient bare = new BareClient(failing(1), tap.config())) {
            assertThat(triedAs).hasSize(2).doesNotHaveDuplicates();
            assertThat(bare.claim("a").id()).startsWith(triedAs.get(1));
            assertThat(bare.acquire(bare.claim("a")).token()).isPositive();
        }
    }

    @Test
    void aSecondFailureIsReported() {
        assertThatThrownBy(() -> new BareClient(failing(2), tap.config())).isInstanceOf(LockUnavailableException.class);
        assertThat(triedAs).hasSize(2);
    }

    private Backend failing(int times) {
        return Tap.intercept(Backend.class, (method, args) -> {
            triedAs.add(((StoreConfig) args[0]).clientId());
            if (triedAs.size() <= times) {
                throw new LockUnavailableException("No answer");
            }
            return Tap.invoke(subject.backend, method, args);
        });
    }
}
