package dev.holdfast.jdbc;

import dev.holdfast.LockConfigException;
import dev.holdfast.LockException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.spi.StoreConfig;
import java.security.cert.CertificateException;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import javax.net.ssl.SSLHandshakeException;

/** What a driver's exception means for locking. */
enum Fault {
    /** The transaction lost a race, such as a deadlock, and can run again at once. */
    CONFLICT(""),
    /** Another transaction kept a row for longer than any of Holdfast's may. */
    BLOCKED(""),
    NO_TABLE(""),
    DENIED("Give the account SELECT, INSERT, UPDATE and DELETE on Holdfast's tables, and on PostgreSQL UPDATE on"
            + " their sequence."),
    LOGIN("Check the user, the password and the database's name."),
    READ_ONLY("Locks need the primary, but this server is read-only."),
    SECOND_WRITER("Row locks do not span servers, so send every client to the same one."),
    TLS(
            "Give the driver the authority that signed the server's certificate, and a host name that is in the certificate."
                    + " The option tls-verify=false leaves the checks to the URL."),
    OTHER("");

    private static final String SECOND_WRITER_STATE = "HF001";

    private final String fix;

    Fault(String fix) {
        this.fix = fix;
    }

    static SQLException readOnly() {
        return new SQLException("It is a replica, or in read-only mode", "25006");
    }

    static SQLException secondWriter() {
        return new SQLException(
                "Clients are locking in these tables through another server, which is replicated to this one",
                SECOND_WRITER_STATE);
    }

    /** Whether MySQL refused to set a variable, for want of a privilege or because of an option. */
    static boolean forbidsSetting(SQLException e) {
        return e.getErrorCode() == 1227 || e.getErrorCode() == 1290;
    }

    static Fault of(SQLException e) {
        if (causes(e).stream().anyMatch(Fault::isAboutCertificates)) {
            return TLS;
        }
        return switch (e.getErrorCode()) {
            case 1020, 1213 -> CONFLICT;
            case 1205 -> BLOCKED;
            // "Too many connections" has the SQL state of a refused login.
            case 1040 -> OTHER;
            case 1146 -> NO_TABLE;
            case 1142, 1143 -> DENIED;
            case 1044, 1045, 1046, 1049, 1130, 1698 -> LOGIN;
            case 1290, 1792, 1836 -> READ_ONLY;
            default ->
                switch (Objects.requireNonNullElse(e.getSQLState(), "")) {
                    case "40001", "40P01", "23505", "42P07", "42710" -> CONFLICT;
                    case "55P03" -> BLOCKED;
                    case "42P01", "3F000" -> NO_TABLE;
                    case "42501" -> DENIED;
                    case "28000", "28P01", "3D000", "08004" -> LOGIN;
                    case "25006", "55000" -> READ_ONLY;
                    case SECOND_WRITER_STATE -> SECOND_WRITER;
                    default -> OTHER;
                };
        };
    }

    /** Whether the server answered a dial, and would answer the next the same way. */
    boolean isRefusal() {
        return this == LOGIN || this == TLS || this == READ_ONLY;
    }

    /** Whether the connection is still good, and still leads to the right server. */
    boolean keepsConnection() {
        return this == CONFLICT || this == BLOCKED || this == NO_TABLE || this == DENIED;
    }

    /**
     * The exception for the engine. It has no cause, since a driver's may show the URL.
     *
     * @param connecting whether the store is being opened; later, a refusal can be a passing step of a failover
     */
    static LockException explain(SQLException e, StoreConfig config, boolean connecting) {
        Fault fault = of(e);
        List<Throwable> causes = causes(e);
        String detail = firstLine(e);
        String root = firstLine(causes.get(causes.size() - 1));
        String text = config.redact(detail.contains(root) ? detail : detail + " (" + root + ")");
        if (fault.fix.isEmpty()) {
            return new LockUnavailableException(config + " did not complete a request: " + text);
        }
        String message = config + " cannot be used: " + text + ". " + fault.fix;
        return connecting || fault == DENIED ? new LockConfigException(message) : new LockUnavailableException(message);
    }

    private static boolean isAboutCertificates(Throwable cause) {
        String message = String.valueOf(cause.getMessage());
        return cause instanceof CertificateException
                || (cause instanceof SSLHandshakeException && message.contains("certificate"))
                || message.contains("could not be verified")
                || message.contains("SSL root certificate");
    }

    private static List<Throwable> causes(Throwable e) {
        return Stream.iterate(e, Objects::nonNull, Throwable::getCause).limit(8).toList();
    }

    private static String firstLine(Throwable e) {
        return Objects.requireNonNullElse(e.getMessage(), e.toString())
                .lines()
                .findFirst()
                .orElse("");
    }
}
