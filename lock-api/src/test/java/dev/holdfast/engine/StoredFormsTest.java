package dev.holdfast.engine;

import static dev.holdfast.Fuzzer.fuzz;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.LockConfigException;
import dev.holdfast.LockInfo;
import dev.holdfast.config.Scope;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.Mode;
import dev.holdfast.spi.Name;
import dev.holdfast.spi.Outcome;
import dev.holdfast.spi.StoredClaim;
import dev.holdfast.spi.StoredRecord;
import dev.holdfast.store.ClaimDetails;
import dev.holdfast.store.ControlRecord;
import dev.holdfast.store.MigrationState;
import dev.holdfast.store.RegisteredClient;
import java.math.BigInteger;
import java.util.List;
import java.util.Random;
import java.util.function.LongSupplier;
import org.junit.jupiter.api.Test;

/** What the engine reads back from a store, where anything may have been written, and the sums that it does on it. */
class StoredFormsTest {
    private static final Scope PAYMENTS = new Scope(List.of("pay:*", "é &"), List.of("pay:x"));
    private static final ControlRecord EMPTY = new ControlRecord("id", 0, 0, 0, List.of(), List.of());

    private static StoredClaim claim(String details) {
        return new StoredClaim(new Claim(Name.of("a"), "id", Mode.EXCLUSIVE, details), true, 256, null);
    }

    private static ControlRecord parse(String record) {
        return ControlRecord.parse(new StoredRecord(ControlRecord.KEY, record, null), "the store");
    }

    private static MigrationState move(MigrationState.Stage stage, long base, long floor) {
        return new MigrationState(1, PAYMENTS, stage, "peer", "etcd://h:1", base, floor);
    }

    @Test
    void aControlRecordIsRefusedOrSurvivesBeingWrittenBack() {
        fuzz(
                "control records",
                LockConfigException.class,
                text -> {
                    ControlRecord control = parse(parse(text).encode());
                    assertThat(parse(control.encode())).isEqualTo(control);
                    return control.movesOf(PAYMENTS).size() + control.baseOf("pay:1");
                },
                EMPTY.revoking("a.1").revoking("b.2").encode(),
                EMPTY.with(move(MigrationState.Stage.ACTIVE, -5, 7))
                        .with(new MigrationState(2, PAYMENTS, MigrationState.Stage.SEALED, "p", "mem:", 0, 0))
                        .encode());
    }

    @Test
    void noClaimsDetailsKeepAnOperatorFromSeeingIt() {
        class Never extends RuntimeException {
            private static final long serialVersionUID = 1;
        }
        String details = ClaimDetails.of("main 1", "é=&", 1_800_000_000_000L, 10_000);
        fuzz(
                "claim details",
                Never.class,
                text -> ClaimDetails.read(claim(text), EMPTY).claimant().token(),
                "",
                details,
                ClaimDetails.withToken(details, 300, 44));
    }

    @Test
    void aLabelAndAThreadReadBackAsTheyWereWritten() {
        fuzz(
                "labels",
                IllegalArgumentException.class,
                text -> {
                    Name.encode(text);
                    String details = ClaimDetails.of("&pid=1", text, 0, 1);
                    LockInfo.Claimant read =
                            ClaimDetails.read(claim(details), EMPTY).claimant();
                    assertThat(details).matches("[!-~]+");
                    assertThat(List.of(read.thread(), read.label(), read.token()))
                            .containsExactly("&pid=1", text, 256L);
                    return "";
                },
                "req 7&token=9",
                "100%+é");
    }

    /** A member that cannot be read might be one that is not bridged, so it is never passed over. */
    @Test
    void aMemberIsReadOrRefused() {
        fuzz(
                "member records",
                LockConfigException.class,
                text -> {
                    RegisteredClient member = RegisteredClient.read(claim(text));
                    return RegisteredClient.list(List.of(member))
                            + member.scope().overlaps(PAYMENTS)
                            + member.scope();
                },
                "host=h&pid=7&lease=10000&names=*&except=pay%3A*%2Cb&layout=native&store=mem%3A&target=a&target-id=1");
    }

    @Test
    void aNameIsDecodedOrRefusedAndItsOwnEncodingReadsBack() {
        fuzz(
                "encoded names",
                IllegalArgumentException.class,
                text -> {
                    Name decoded = Name.decode(text);
                    Name again = decoded.isReserved() ? Name.reserved(decoded.text()) : Name.of(decoded.text());
                    Name read = Name.decode(again.encoded());
                    assertThat(List.of(read.text(), read.isReserved()))
                            .containsExactly(decoded.text(), decoded.isReserved());
                    return decoded;
                },
                "order:42",
                "~control",
                Name.encode(".é/%+ ~😀"));
    }

    @Test
    void tokenSumsAreExactOrThrowAndNeverWrap() {
        Random random = new Random(8);
        for (int i = 0; i < 10_000; i++) {
            long base = random.nextLong() >> random.nextInt(4);
            long step = random.nextLong() >>> (1 + random.nextInt(4));
            long sequence = random.nextLong() >>> (6 + random.nextInt(8));
            BigInteger drawn = BigInteger.valueOf(sequence).shiftLeft(8);
            BigInteger raised = BigInteger.valueOf(base).add(BigInteger.valueOf(step));
            ControlRecord control =
                    new ControlRecord("id", 0, 0, base, List.of(move(MigrationState.Stage.ACTIVE, base, 1)), List.of());
            BigInteger sum = raised.add(drawn);
            boolean fits = List.of(drawn, raised, sum).stream().allMatch(number -> number.bitLength() < Long.SIZE);
            for (String name : List.of("other", "pay:1")) {
                LongSupplier token =
                        () -> parse(control.raisedBy(step).encode()).tokenOf(name, Outcome.Granted.tokenOf(sequence));
                if (fits) {
                    boolean belowFloor = name.equals("pay:1") && sum.signum() <= 0;
                    assertThat(token.getAsLong()).isEqualTo(belowFloor ? 0 : sum.longValueExact());
                } else {
                    assertThatThrownBy(token::getAsLong).isInstanceOf(ArithmeticException.class);
                }
            }
        }
    }
}
