package dev.holdfast.testbed;

import java.io.File;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/** One PostgreSQL server, which {@code -Dtestbed.postgres} can choose, with an empty database and a superuser. */
public final class PostgresServer extends SingleServer {
    public static final String DATABASE = "postgres";
    public static final String USER = "holdfast";
    public static final String PASSWORD = "testbed-secret";

    private PostgresServer(Node node) {
        super(node);
    }

    /** Starts a server, with extra arguments such as {@code "-c", "max_connections=20"}. */
    public static PostgresServer start(String... arguments) {
        return new PostgresServer(Docker.runs(arguments) ? container() : process(arguments));
    }

    private static Node container() {
        return new ContainerNode(
                "postgres:15",
                5432,
                "listening on IPv4.*?ready to accept",
                Map.of("POSTGRES_USER", USER, "POSTGRES_PASSWORD", PASSWORD),
                "-c",
                "max_connections=300");
    }

    /** Starts a server that {@link #process} or {@link #withoutData} described. */
    public static PostgresServer start(LocalProcess process) {
        return new PostgresServer(process);
    }

    /** Creates a server's data without starting it. A later argument overrides an earlier one. */
    public static LocalProcess process(String... arguments) {
        LocalProcess process = withoutData(arguments);
        String password = "--pwfile=" + process.write("password", PASSWORD);
        return process.prepare(
                program("initdb"),
                "-D",
                "data",
                "-U",
                USER,
                password,
                "--auth=scram-sha-256",
                "-E",
                "UTF8",
                "--no-sync");
    }

    /** Describes a server whose directory {@code data} the caller fills, as {@code pg_basebackup} does for a replica. */
    public static LocalProcess withoutData(String... arguments) {
        Path program = program("postgres");
        LocalProcess process = new LocalProcess("postgres");
        return process.unprivileged()
                .command(program, "-D", "data", "-h", "127.0.0.1", "-p", process.port())
                .command("-c", "unix_socket_directories=", "-c", "max_connections=300")
                .arguments(arguments)
                // A killed PostgreSQL would leave its shared memory behind.
                .closeWith("QUIT")
                .readyWhenLogged("database system is ready to accept");
    }

    /** Returns one of the server's programs, such as {@code pg_basebackup}. */
    public static Path program(String name) {
        File[] debianVersions = Objects.requireNonNullElse(new File("/usr/lib/postgresql").listFiles(), new File[0]);
        String[] newestFirst = Stream.of(debianVersions)
                .map(version -> version + "/bin/postgres")
                .sorted(Comparator.reverseOrder())
                .toArray(String[]::new);
        return Unchecked.get(() ->
                        Program.find("postgres", "postgresql", newestFirst).toRealPath())
                .resolveSibling(name);
    }

    /** Returns a URL with the credentials. */
    @Override
    public String url() {
        return plainUrl() + "?user=" + USER + "&password=" + PASSWORD;
    }

    /** Returns the URL without credentials. */
    public String plainUrl() {
        return "jdbc:postgresql://" + address() + "/" + DATABASE;
    }
}
