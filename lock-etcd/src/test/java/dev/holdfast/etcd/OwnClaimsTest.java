package dev.holdfast.etcd;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.spi.Claim;
import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Name;
import io.etcd.jetcd.ByteSequence;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;

class OwnClaimsTest {
    private static final String CLIENT = "0123456789abcdef";

    private final Layout layout = new Layout("keys", false);
    private final OwnClaims claims = new OwnClaims(CLIENT, layout, () -> {});

    @Test
    void noClaimGetsAKeyThatIsInUseOrThatALateDeleteCouldReach() {
        Random random = new Random(7);
        List<OwnClaim> live = new ArrayList<>();
        Set<ByteSequence> barred = new HashSet<>();
        for (int i = 0; i < 20_000; i++) {
            if (live.isEmpty() || (live.size() < 12 && random.nextBoolean())) {
                OwnClaim own = add("n" + random.nextInt(3), i);
                assertThat(barred.add(own.key()))
                        .as("%s at step %d", own.key(), i)
                        .isTrue();
                assertThat(layout.nameOf(own.key())).isEqualTo(own.claim.name());
                live.add(own);
            } else {
                OwnClaim own = live.remove(random.nextInt(live.size()));
                Object release = new Object();
                claims.beginWrite(own.claim, release);
                if (random.nextInt(20) == 0) {
                    assertThat(claims.expose(own, release)).isTrue();
                } else {
                    barred.remove(own.key());
                }
                assertThat(claims.endWrite(own, release, true)).isTrue();
            }
        }
    }

    @Test
    void aReleaseThatWasOvertakenOrFollowsABareOneMayNotGoBare() {
        OwnClaim own = add("a", 1);
        claims.beginWrite(own.claim, "first");
        claims.beginWrite(own.claim, "second");
        assertThat(claims.expose(own, "first")).isFalse();
        assertThat(claims.expose(own, "second")).isTrue();
        claims.beginWrite(own.claim, "third");
        assertThat(claims.expose(own, "third")).isFalse();
    }

    private OwnClaim add(String name, int number) {
        return claims.add(new Claim(Name.of(name), CLIENT + "." + number, Mode.EXCLUSIVE, ""), this, 0);
    }
}
