package dev.holdfast.testbed;

import java.nio.file.Path;
import java.util.Map;

/**
 * One MariaDB or MySQL server, which {@code -Dtestbed.mariadbd} can choose, with an empty database and an
 * account that may do anything.
 */
public final class MariaDbServer extends SingleServer {
    public static final String DATABASE = "holdfast";
    public static final String USER = "holdfast";
    public static final String PASSWORD = "testbed-secret";

    private static final String SETUP = """
            CREATE DATABASE IF NOT EXISTS holdfast;
            CREATE USER IF NOT EXISTS holdfast@'%' IDENTIFIED BY 'testbed-secret';
            GRANT ALL ON *.* TO holdfast@'%' WITH GRANT OPTION;
            """;

    private MariaDbServer(Node node) {
        super(node);
    }

    /** Starts a server, with extra arguments such as {@code "--max-connections=20"}. */
    public static MariaDbServer start(String... arguments) {
        return new MariaDbServer(Docker.runs(arguments) ? container() : process(arguments));
    }

    private static Node container() {
        return new ContainerNode(
                "mariadb:10.11",
                3306,
                "port: 3306 ",
                Map.of(
                        "MARIADB_ROOT_PASSWORD",
                        PASSWORD,
                        "MARIADB_DATABASE",
                        DATABASE,
                        "MARIADB_USER",
                        USER,
                        "MARIADB_PASSWORD",
                        PASSWORD),
                "--max-connections=500");
    }

    /** Starts a server that {@link #process} described. */
    public static MariaDbServer start(LocalProcess process) {
        return new MariaDbServer(process);
    }

    /** Creates a server's data without starting it. A later argument overrides an earlier one. */
    public static LocalProcess process(String... arguments) {
        Path program = Unchecked.get(
                () -> Program.find("mariadbd", "mariadb-server", "mysqld").toRealPath());
        LocalProcess process = new LocalProcess("mariadb");
        String data = "--datadir=" + process.directory().resolve("data");
        String temporary = "--tmpdir=" + process.directory();
        String user = "--user=" + System.getProperty("user.name");
        if (program.endsWith("mariadbd")) {
            Path install = Program.find(
                    "mariadb-install-db",
                    "mariadb-server",
                    program.resolveSibling("mariadb-install-db").toString());
            process.prepare(install, "--no-defaults", data, temporary, "--skip-test-db", "--skip-name-resolve");
        } else {
            process.prepare(program, "--no-defaults", "--initialize-insecure", data, temporary, user);
        }
        return process.command(program, "--no-defaults", data, temporary, user, "--socket=socket")
                .command("--bind-address=127.0.0.1", "--port=" + process.port(), "--skip-name-resolve")
                .command(
                        "--loose-mysqlx=0", "--max-connections=500", "--init-file=" + process.write("setup.sql", SETUP))
                .arguments(arguments)
                .readyWhenLogged("ready for connections");
    }

    /** Returns a URL for Connector/J, with the credentials. */
    @Override
    public String url() {
        return plainUrl() + "?user=" + USER + "&password=" + PASSWORD;
    }

    /** Returns the URL without credentials. */
    public String plainUrl() {
        return "jdbc:mysql://" + address() + "/" + DATABASE;
    }
}
