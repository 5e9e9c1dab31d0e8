package dev.holdfast.store;

import dev.holdfast.BackendInfo;
import dev.holdfast.config.Durations;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.Name;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * The settings of a client that must fit those of every other that locks the same names in a store.
 *
 * @param nativeLayout how it stores names
 * @param voters see {@link LockStore.Assumptions}; sorted, in lower case
 * @param graceMillis see {@link LockStore.Assumptions}
 * @param leaseMillis its lease
 */
public record SharedSettings(boolean nativeLayout, List<String> voters, long graceMillis, long leaseMillis) {
    static SharedSettings of(boolean nativeLayout, LockStore.Assumptions assumed, Duration lease) {
        return new SharedSettings(
                nativeLayout,
                assumed.voters().stream()
                        .map(voter -> voter.toLowerCase(Locale.ROOT))
                        .sorted()
                        .toList(),
                assumed.grace().toMillis(),
                lease.toMillis());
    }

    static SharedSettings read(Fields fields) {
        return new SharedSettings(
                fields.has("layout"), fields.list("voters"), fields.number("grace"), fields.number("lease"));
    }

    /** The lease is among the details of every claim already. */
    Fields write(Fields fields) {
        return fields.put("layout", nativeLayout ? "native" : "")
                .putList("voters", voters)
                .put("grace", graceMillis == 0 ? "" : graceMillis);
    }

    /** How the two differ and what to do about it, if they would not exclude each other. */
    @Nullable
    public String conflictWith(SharedSettings other, BackendInfo backend) {
        if (nativeLayout != other.nativeLayout) {
            return "This one uses the " + (nativeLayout ? "native" : "default")
                    + " layout, and the other does not. Give"
                    + " every node the same layout; changing it is a migration to another namespace.";
        }
        // Lists with no address in common, of clients that see each other, are one list under other names.
        if (voters.size() != other.voters.size()
                || (!voters.equals(other.voters) && !Collections.disjoint(voters, other.voters))) {
            return "The other lists the servers " + Name.quote(String.join(",", other.voters)) + ", so their majorities"
                    + " need not meet. Give every node the same servers, spelt alike; changing them is a migration to"
                    + " another namespace.";
        }
        long lease = Math.max(leaseMillis, other.leaseMillis);
        long grace = Math.min(graceMillis, other.graceMillis);
        if (grace > 0 && lease > grace) {
            String option = backend.options().stream()
                    .filter(key -> key.endsWith("-grace"))
                    .findAny()
                    .orElse("grace");
            return (grace == graceMillis ? "The other's lease is " : "This one's lease is ") + show(lease) + ", but "
                    + (grace == graceMillis ? "this one's " : "the other's ") + option + " is only " + show(grace)
                    + ", so a holder could outlast it. "
                    + (grace == graceMillis
                            ? "Set " + option + "=" + show(lease) + " on this client."
                            : "Raise " + option + " on every node first, and then the lease.");
        }
        return null;
    }

    private static String show(long millis) {
        return Durations.show(Duration.ofMillis(millis));
    }
}
