package dev.holdfast.redis;

import dev.holdfast.Finding;
import dev.holdfast.LockConfigException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What a server says of itself through {@code INFO}, which works on hosts that block {@code CONFIG}. */
record ServerInfo(Address address, Map<String, String> fields) {
    private static final String NO_EVICTION =
            "Set maxmemory-policy to noeviction, or give locks a server of their own.";

    static ServerInfo parse(Address address, String text) {
        Map<String, String> fields = new HashMap<>();
        text.lines()
                .map(line -> line.split(":", 2))
                .filter(pair -> pair.length == 2)
                .forEach(pair -> fields.put(pair[0], pair[1]));
        return new ServerInfo(address, fields);
    }

    /** A field, or nothing if the server does not tell. */
    String get(String field) {
        return fields.getOrDefault(field, "");
    }

    /** What tells this server process from others; nothing if it does not tell. */
    String serverId() {
        return get("run_id").isEmpty() ? get("master_replid") : get("run_id");
    }

    boolean isReplica() {
        return get("role").equals("slave");
    }

    /** Refuses a server that is unsafe to lock on, or is not the kind that the URL says. */
    void require(Options options, boolean cluster) {
        if (get("redis_mode").equals("sentinel") || get("server_mode").equals("sentinel")) {
            throw refusal("is a Sentinel. Use a redis-sentinel:// URL with the primary's name.");
        }
        if (get("cluster_enabled").equals("1") && !cluster) {
            throw refusal("is part of a Cluster. Use a redis-cluster:// URL.");
        }
        if (get("redis_version").matches("([0-5]|6\\.[01])\\..*")) {
            throw refusal("is version " + get("redis_version") + ". Holdfast needs 6.2 or later.");
        }
        if (get("maxmemory_policy").isEmpty() && !options.acceptsEviction()) {
            throw refusal("does not show its maxmemory-policy in INFO, so it might evict a lock that is held. Give the"
                    + " user the ACL in docs/backends/redis.md. To take the risk, set accept-eviction=true.");
        }
        if (evicts() && !options.acceptsEviction()) {
            throw refusal(eviction() + ". " + NO_EVICTION + " To take the risk, set accept-eviction=true.");
        }
    }

    /** Refuses a replica that a URL names. One that turns into a replica later is only unavailable. */
    void requirePrimary() {
        if (isReplica()) {
            throw refusal("is a replica. Name its primary, or use a redis-sentinel:// URL.");
        }
    }

    List<Finding> findings() {
        List<Finding> findings = new ArrayList<>();
        String server = "Redis at " + address + " ";
        findings.add(Finding.ok("version", server + "is version " + get("redis_version")));
        if (evicts()) {
            findings.add(Finding.error("eviction", server + eviction(), NO_EVICTION));
        } else if (get("maxmemory_policy").isEmpty()) {
            findings.add(Finding.warning("eviction", server + "does not show its maxmemory-policy", NO_EVICTION));
        } else {
            findings.add(Finding.ok("eviction", server + "evicts nothing"));
        }
        return findings;
    }

    private boolean evicts() {
        return !get("maxmemory_policy").isEmpty() && !get("maxmemory_policy").equals("noeviction");
    }

    private String eviction() {
        return "has maxmemory-policy " + get("maxmemory_policy") + ", so it can evict a lock that is held";
    }

    private LockConfigException refusal(String why) {
        return new LockConfigException("Redis at " + address + " " + why);
    }
}
