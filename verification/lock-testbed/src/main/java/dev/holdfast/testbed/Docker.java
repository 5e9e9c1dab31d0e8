package dev.holdfast.testbed;

import java.nio.file.Files;
import java.nio.file.Path;
import org.testcontainers.DockerClientFactory;

/** Decides whether a server runs in a container. */
final class Docker {
    private Docker() {}

    /**
     * Returns true where an engine answers, unless {@code -Dtestbed.docker=false}. A server with extra arguments
     * stays local, since they may name this machine's files and ports.
     */
    static boolean runs(String[] arguments) {
        return arguments.length == 0
                && Boolean.parseBoolean(System.getProperty("testbed.docker", "true"))
                && isConfigured()
                && DockerClientFactory.instance().isDockerAvailable();
    }

    private static boolean isConfigured() {
        return System.getenv("DOCKER_HOST") != null
                || Files.exists(Path.of("/var/run/docker.sock"))
                || Files.exists(Path.of(System.getProperty("user.home"), ".docker", "run", "docker.sock"));
    }
}
