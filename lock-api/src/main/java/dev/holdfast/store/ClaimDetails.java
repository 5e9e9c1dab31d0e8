package dev.holdfast.store;

import dev.holdfast.LockInfo;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.StoredClaim;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.time.Instant;
import java.time.format.DateTimeParseException;

/** Writes and reads who made a claim. The wall clock here is for people: it decides nothing. */
public final class ClaimDetails {
    private static final int MAX_THREAD_CHARS = 128;
    private static final String PROCESS =
            new Fields().put("host", host()).put("pid", ProcessHandle.current().pid()) + "&lease=";

    private record Moment(long millis, String text) {}

    /**
     * A stored claim's details, as read.
     *
     * @param pass how far the claimant's token is above the first of its grant
     */
    public record Reading(StoredClaim stored, LockInfo.Claimant claimant, long pass, long leaseMillis) {}

    private static volatile Moment lastMoment = new Moment(0, Instant.EPOCH.toString());

    private ClaimDetails() {}

    private static String host() {
        try {
            return InetAddress.getLocalHost().getHostName();
        } catch (UnknownHostException e) {
            // The message starts with the name that could not be resolved.
            return String.valueOf(e.getMessage()).split(":", 2)[0];
        }
    }

    /** The details of a new claim. */
    public static String of(String thread, String label, long sinceMillis, long leaseMillis) {
        Moment since = lastMoment;
        if (since.millis() != sinceMillis) {
            since = new Moment(sinceMillis, Instant.ofEpochMilli(sinceMillis).toString());
            lastMoment = since;
        }
        String name = Fields.escape(thread.substring(0, Math.min(thread.length(), MAX_THREAD_CHARS)));
        String details = PROCESS + leaseMillis + "&thread=" + name + "&since=" + since.text();
        return label.isEmpty() ? details : details + "&label=" + Fields.escape(label);
    }

    /** The details of a grant whose holder has {@code token}, which is {@code pass} above the grant's first. */
    public static String withToken(String details, long token, int pass) {
        return details + "&token=" + token + "&pass=" + pass;
    }

    /** A stored claim, for an operator. One whose details are damaged shows as another library's does. */
    public static Reading read(StoredClaim stored, ControlRecord control) {
        try {
            Fields fields = Fields.parse(stored.claim().details());
            // A forced release counts on these two.
            boolean sound = fields.number("lease") > 0 && fields.number("pass") >= 0;
            return read(stored, sound ? fields : new Fields(), control);
        } catch (IllegalArgumentException | DateTimeParseException e) {
            return read(stored, new Fields(), control);
        }
    }

    private static Reading read(StoredClaim stored, Fields fields, ControlRecord control) {
        Claim claim = stored.claim();
        long token = 0;
        if (stored.granted() && fields.has("pid")) {
            token = fields.has("token")
                    ? fields.number("token")
                    : control.baseOf(claim.name().text()) + stored.token();
        }
        LockInfo.Claimant claimant = new LockInfo.Claimant(
                claim.mode().toString(),
                token,
                fields.text("host"),
                fields.number("pid"),
                fields.text("thread"),
                fields.text("label"),
                fields.has("since") ? Instant.parse(fields.text("since")) : null,
                stored.leaseLeft());
        return new Reading(stored, claimant, fields.number("pass"), fields.number("lease"));
    }
}
