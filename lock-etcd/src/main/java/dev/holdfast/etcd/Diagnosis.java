package dev.holdfast.etcd;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.holdfast.Finding;
import dev.holdfast.spi.Batches;
import dev.holdfast.spi.StoreConfig;
import io.etcd.jetcd.maintenance.StatusResponse;
import io.etcd.jetcd.options.GetOption;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Checks a cluster's members, versions, alarms and compaction. It writes nothing. */
final class Diagnosis {
    private static final Pattern VERSION = Pattern.compile("3\\.([0-9]{1,4})\\.([0-9]{1,4}).*");

    /** A cluster that compacts has done so well before it has this much history. */
    private static final long LONG_HISTORY = 100_000;

    private final StoreConfig config;
    private final Connection connection;
    private final Layout layout;

    Diagnosis(StoreConfig config, Connection connection, Layout layout) {
        this.config = config;
        this.connection = connection;
        this.layout = layout;
    }

    CompletableFuture<List<Finding>> run() {
        return endpoints().thenCompose(endpoints -> {
            List<CompletableFuture<Finding>> checks = new ArrayList<>();
            endpoints.forEach(endpoint -> checks.add(orWarning("version", version(endpoint))));
            checks.add(orWarning("members", members()));
            checks.add(orWarning("alarms", alarms()));
            checks.add(orWarning("compaction", compaction()));
            return Batches.all(checks);
        });
    }

    /** Whether a version has the fixes for a deposed leader's revocations and reads, and for renewals of a revoked lease. */
    static boolean hasLeaseFixes(String version) {
        Matcher parts = VERSION.matcher(version);
        if (!parts.matches()) {
            return true;
        }
        int minor = Integer.parseInt(parts.group(1));
        int patch = Integer.parseInt(parts.group(2));
        return switch (minor) {
            case 4 -> patch >= 42;
            case 5 -> patch >= 28;
            case 6 -> patch >= 9;
            default -> minor > 6;
        };
    }

    /** The URL's endpoints, or for the application's client those that the members advertise. */
    private CompletableFuture<List<String>> endpoints() {
        return connection.endpoints().isEmpty()
                ? connection
                        .repeatable(client -> client.getClusterClient().listMember())
                        .thenApply(reply -> reply.getMembers().stream()
                                .flatMap(member ->
                                        member.getClientURIs().stream().limit(1))
                                .map(URI::getAuthority)
                                .toList())
                        .exceptionally(failure -> List.of())
                : completedFuture(connection.endpoints());
    }

    private CompletableFuture<Finding> version(String endpoint) {
        CompletableFuture<StatusResponse> status =
                connection.once(client -> client.getMaintenanceClient().statusMember(Dialer.target(endpoint)));
        return status.thenApply(reply -> {
            String found = endpoint + " runs etcd " + reply.getVersion() + ", with a database of "
                    + (reply.getDbSize() >> 20) + " MiB";
            return hasLeaseFixes(reply.getVersion())
                    ? Finding.ok("version", found)
                    : Finding.warning(
                            "version",
                            found + ". This version has known faults in its leases or reads",
                            "Upgrade to 3.4.42, 3.5.28, 3.6.9 or later.");
        });
    }

    private CompletableFuture<Finding> members() {
        return connection
                .repeatable(client -> client.getClusterClient().listMember())
                .thenApply(reply -> {
                    int members = reply.getMembers().size();
                    if (members < 3) {
                        return Finding.warning(
                                "members",
                                "The cluster has " + members + (members == 1 ? " member" : " members")
                                        + ", so locking stops when one is down",
                                "Run three or five members.");
                    }
                    return connection.endpoints().size() == 1
                            ? Finding.warning(
                                    "members",
                                    "The URL names one address of a cluster of " + members,
                                    "List every member in the URL, unless that address is a load balancer.")
                            : Finding.ok("members", "The cluster has " + members + " members");
                });
    }

    private CompletableFuture<Finding> alarms() {
        return connection
                .repeatable(client -> client.getMaintenanceClient().listAlarms())
                .thenApply(reply -> {
                    List<String> alarms = reply.getAlarms().stream()
                            .map(alarm -> alarm.getAlarmType().name())
                            .distinct()
                            .toList();
                    return alarms.isEmpty()
                            ? Finding.ok("alarms", "No alarm is raised")
                            : Finding.error(
                                    "alarms",
                                    "No lock can be taken while etcd has the alarms " + alarms,
                                    "For NOSPACE, compact and defragment etcd, then run 'etcdctl alarm disarm'.");
                });
    }

    private CompletableFuture<Finding> compaction() {
        return connection
                .get(layout.probe(), GetOption.builder().withRevision(1).build())
                .thenApply(read -> {
                    long revisions = read.getHeader().getRevision();
                    String found = "The history of " + revisions + " revisions has never been compacted";
                    return revisions < LONG_HISTORY
                            ? Finding.ok("compaction", found + ", and is still short")
                            : Finding.warning(
                                    "compaction",
                                    found + ", so the database will reach its quota",
                                    "Start etcd with --auto-compaction-retention=10m.");
                })
                .exceptionallyCompose(failure -> Failures.says(failure, "has been compacted")
                        ? completedFuture(Finding.ok("compaction", "The history has been compacted"))
                        : CompletableFuture.failedFuture(failure));
    }

    private CompletableFuture<Finding> orWarning(String subject, CompletableFuture<Finding> check) {
        return check.exceptionally(failure -> Failures.isDenied(failure)
                ? Finding.warning(
                        subject,
                        "Not checked, since this user may not ask",
                        "Check once as an etcd user with the root role.")
                : Finding.warning(
                        subject,
                        "Not checked: " + Failures.explain(config, failure).getMessage(),
                        "Look with 'etcdctl endpoint status'."));
    }
}
