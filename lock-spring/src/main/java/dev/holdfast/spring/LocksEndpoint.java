package dev.holdfast.spring;

import dev.holdfast.LockClient;
import dev.holdfast.LockInfo;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.InvalidEndpointRequestException;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;

/** The read-only Actuator endpoint {@code locks}: who holds and who awaits each lock, on any node. */
@Endpoint(id = "locks")
public final class LocksEndpoint {
    private static final int LIMIT = 1_000;

    private final LockClient client;

    LocksEndpoint(LockClient client) {
        this.client = client;
    }

    /** Lists up to 1,000 of the locks in use whose names start with {@code prefix}, sorted by name. */
    @ReadOperation
    public Listing locks(@Nullable String prefix) {
        List<Entry> locks = new ArrayList<>();
        boolean truncated = false;
        try {
            client.scan(prefix == null ? "" : prefix, lock -> {
                if (locks.size() == LIMIT) {
                    throw new CancellationException();
                }
                locks.add(new Entry(lock.name(), describe(lock.holders()), describe(lock.waiters())));
            });
        } catch (CancellationException full) {
            truncated = true;
        } catch (IllegalArgumentException e) {
            throw new InvalidEndpointRequestException("Bad prefix: " + e.getMessage(), "Bad prefix", e);
        }
        locks.sort(Comparator.comparing(Entry::name));
        return new Listing(locks, truncated);
    }

    /** Only texts and numbers, because the JSON mapper of a JMX endpoint may not know Java's time types. */
    private static List<Map<String, Object>> describe(List<LockInfo.Claimant> claimants) {
        List<Map<String, Object>> described = new ArrayList<>();
        for (LockInfo.Claimant claimant : claimants) {
            Map<String, Object> facts = new LinkedHashMap<>();
            facts.put("mode", claimant.mode());
            facts.put("token", claimant.token());
            facts.put("host", claimant.host());
            facts.put("pid", claimant.pid());
            facts.put("thread", claimant.thread());
            facts.put("label", claimant.label());
            facts.put("since", Objects.toString(claimant.since(), ""));
            facts.put("leaseLeft", Objects.toString(claimant.leaseLeft(), ""));
            described.add(facts);
        }
        return described;
    }

    /**
     * The endpoint's answer.
     *
     * @param locks the locks that were found
     * @param truncated whether there are more, which a longer prefix would show
     */
    public record Listing(List<Entry> locks, boolean truncated) implements OperationResponseBody {}

    /**
     * One lock.
     *
     * @param name its name
     * @param holders the members of each granted {@link LockInfo.Claimant}, with times as ISO 8601 text
     * @param waiters the same for the others, next in turn first
     */
    public record Entry(String name, List<Map<String, Object>> holders, List<Map<String, Object>> waiters) {}
}
