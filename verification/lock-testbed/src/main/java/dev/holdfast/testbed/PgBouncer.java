package dev.holdfast.testbed;

import java.util.List;

/** PostgreSQL behind PgBouncer in transaction mode, where each transaction gets another server connection. */
public final class PgBouncer implements Deployment {
    private static String settings(int serverPort, int port) {
        return """
            [databases]
            * = host=127.0.0.1 port=%d
            [pgbouncer]
            listen_addr = 127.0.0.1
            listen_port = %d
            unix_socket_dir =
            auth_type = scram-sha-256
            auth_file = users.txt
            pool_mode = transaction
            server_round_robin = 1
            default_pool_size = 16
            max_client_conn = 500
            server_login_retry = 1
            ignore_startup_parameters = extra_float_digits
            log_connections = 0
            log_disconnections = 0
            """.formatted(serverPort, port);
    }

    private final PostgresServer server;
    private final LocalProcess bouncer;

    private PgBouncer(PostgresServer server, LocalProcess bouncer) {
        this.server = server;
        this.bouncer = bouncer;
    }

    /** Starts both, with extra arguments for PostgreSQL. */
    public static PgBouncer start(String... arguments) {
        Object program = Program.find("pgbouncer", "pgbouncer");
        PgBouncer both = new PgBouncer(
                PostgresServer.start(PostgresServer.process(arguments)), new LocalProcess("pgbouncer").unprivileged());
        try {
            LocalProcess bouncer = both.bouncer;
            bouncer.write("users.txt", "\"" + PostgresServer.USER + "\" \"" + PostgresServer.PASSWORD + "\"\n");
            bouncer.command(program, bouncer.write("pgbouncer.ini", settings(both.server.port(), bouncer.port())))
                    .start();
            return both;
        } catch (RuntimeException e) {
            both.close();
            throw e;
        }
    }

    /** Returns the database itself. */
    public PostgresServer server() {
        return server;
    }

    @Override
    public String url() {
        return server.url().replace(server.address(), bouncer.address());
    }

    /** Returns the database, and then PgBouncer. */
    @Override
    public List<Node> nodes() {
        return List.of(server.leader(), bouncer);
    }

    @Override
    public Node leader() {
        return server.leader();
    }

    @Override
    public void close() {
        bouncer.close();
        server.close();
    }
}
