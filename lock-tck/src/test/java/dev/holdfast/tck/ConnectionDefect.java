package dev.holdfast.tck;

import java.util.List;
import java.util.stream.Stream;

/** What can be wrong with the way a {@link DialledStore} connects. */
enum ConnectionDefect {
    NONE,
    RECONNECTS_WITHOUT_A_RESYNC,
    REMEMBERS_DELETED_RECORDS,
    READS_RECORDS_FROM_ITS_FIRST_SERVER,
    HIDES_ITS_CLUSTERS,
    DIALS_FOR_A_WHOLE_LEASE;

    /** The checks that must each reject it. With no defect, it must pass them all. */
    List<String> checks() {
        return switch (this) {
            case NONE ->
                Stream.of(values())
                        .skip(1)
                        .flatMap(defect -> defect.checks().stream())
                        .toList();
            case RECONNECTS_WITHOUT_A_RESYNC -> List.of("storeAsksForAResyncBeforeAnotherServerGrants");
            case REMEMBERS_DELETED_RECORDS ->
                List.of(
                        "holderLosesFirstWhenTheAddressLeadsToAnEmptyStore",
                        "holderLosesFirstWhenTheStoreComesBackEmpty");
            case READS_RECORDS_FROM_ITS_FIRST_SERVER ->
                List.of("holderLosesFirstWhenTheAddressLeadsToAStoreWithHigherTokens");
            case HIDES_ITS_CLUSTERS -> List.of("urlThatListsServersOfTwoStoresIsRefused");
            case DIALS_FOR_A_WHOLE_LEASE -> List.of("holdSurvivesAResetAndOneUnansweredDial");
        };
    }
}
