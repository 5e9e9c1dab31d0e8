package dev.holdfast.cli;

import static dev.holdfast.cli.Terminal.brief;
import static dev.holdfast.cli.Terminal.word;

import dev.holdfast.LockInfo;
import dev.holdfast.LockInfo.Claimant;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How locks and their claims are shown, as text and as JSON. */
final class LockView {
    private LockView() {}

    /** A row for each holder. A lock that is between holders has a row too. */
    static Table holders(List<LockInfo> locks) {
        Table table = table("NAME", "WAITERS");
        for (LockInfo lock : locks) {
            for (Claimant holder : lock.holders()) {
                row(table, word(lock.name()), holder, lock.waiters().size());
            }
            if (lock.holders().isEmpty()) {
                table.row(
                        word(lock.name()),
                        "-",
                        "-",
                        "-",
                        "-",
                        "-",
                        "-",
                        "-",
                        "-",
                        lock.waiters().size());
            }
        }
        return table;
    }

    /** A row for each claim of one lock, in turn. */
    static Table claims(LockInfo lock) {
        Table table = table("STATE", "");
        lock.holders().forEach(holder -> row(table, "holds", holder, ""));
        lock.waiters().forEach(waiter -> row(table, "waits", waiter, ""));
        return table;
    }

    private static Table table(String first, String last) {
        return new Table(first, "MODE", "TOKEN", "HOST", "PID", "THREAD", "LABEL", "AGE", "LEASE", last);
    }

    private static void row(Table table, String first, Claimant claim, Object last) {
        table.row(
                first,
                word(claim.mode()),
                number(claim.token()),
                word(claim.host()),
                number(claim.pid()),
                word(claim.thread()),
                word(claim.label()),
                brief(age(claim)),
                brief(claim.leaseLeft()),
                last);
    }

    /** A holder in a sentence. */
    static String describe(Claimant holder) {
        return (holder.pid() == 0 ? "another library's client" : word(holder.host()) + " pid " + holder.pid())
                + (holder.thread().isEmpty() ? "" : ", thread " + word(holder.thread()))
                + (holder.label().isEmpty() ? "" : ", label " + word(holder.label()))
                + (holder.token() == 0 ? "" : ", token " + holder.token());
    }

    static Json json(LockInfo lock) {
        return new Json()
                .with("name", lock.name())
                .with("holders", lock.holders().stream().map(LockView::json).toList())
                .with("waiters", lock.waiters().stream().map(LockView::json).toList());
    }

    private static Json json(Claimant claim) {
        return new Json()
                .with("mode", claim.mode())
                .with("token", claim.token())
                .with("host", claim.host())
                .with("pid", claim.pid())
                .with("thread", claim.thread())
                .with("label", claim.label())
                .with("since", claim.since())
                .with("ageMillis", millis(age(claim)))
                .with("leaseLeftMillis", millis(claim.leaseLeft()));
    }

    static LockInfo free(String name) {
        return new LockInfo(name, List.of(), List.of());
    }

    private static String number(long value) {
        return value == 0 ? "-" : Long.toString(value);
    }

    private static @Nullable Duration age(Claimant claim) {
        return claim.since() == null ? null : Duration.between(claim.since(), Instant.now());
    }

    private static @Nullable Long millis(@Nullable Duration time) {
        return time == null ? null : Math.max(0, time.toMillis());
    }
}
