package dev.holdfast.testbed;

import com.github.dockerjava.api.DockerClient;
import com.github.dockerjava.api.command.InspectContainerResponse.ContainerState;
import com.github.dockerjava.api.model.ExposedPort;
import com.github.dockerjava.api.model.PortBinding;
import com.github.dockerjava.api.model.Ports.Binding;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.containers.wait.strategy.Wait;

/** A server in a container on the local engine. Its port on the host is fixed, so that it survives a restart. */
final class ContainerNode implements Node {
    private final int port = Ports.free();
    private final GenericContainer<?> container;
    private final Pattern ready;

    /** The regular expression {@code ready} matches the log once for each time that the server starts to serve. */
    ContainerNode(String image, int innerPort, String ready, Map<String, String> environment, String... command) {
        PortBinding binding = new PortBinding(Binding.bindIpAndPort("127.0.0.1", port), ExposedPort.tcp(innerPort));
        this.ready = Pattern.compile(ready, Pattern.DOTALL);
        this.container = new GenericContainer<>(image);
        container.withEnv(environment);
        container.setCommand(command);
        container.setWaitStrategy(Wait.forLogMessage(".*", 1));
        container.withCreateContainerCmdModifier(create -> Objects.requireNonNull(
                        create.withExposedPorts(binding.getExposedPort()).getHostConfig())
                .withPortBindings(binding));
    }

    @Override
    public int port() {
        return port;
    }

    @Override
    public void start() {
        long earlier = 0;
        if (container.getContainerId() == null) {
            container.start();
        } else if (isRunning()) {
            return;
        } else {
            earlier = starts();
            engine().startContainerCmd(container.getContainerId()).exec();
        }
        long deadline = System.nanoTime() + Duration.ofMinutes(2).toNanos();
        while (starts() == earlier) {
            if (!isRunning() || System.nanoTime() - deadline > 0) {
                throw new IllegalStateException(
                        container.getDockerImageName() + " did not become ready. Its log:\n" + container.getLogs());
            }
            Unchecked.run(() -> Thread.sleep(200));
        }
    }

    @Override
    public void kill() {
        if (isRunning()) {
            resume();
            engine().killContainerCmd(container.getContainerId()).exec();
            engine().waitContainerCmd(container.getContainerId()).start().awaitStatusCode();
        }
    }

    @Override
    public void pause() {
        engine().pauseContainerCmd(container.getContainerId()).exec();
    }

    @Override
    public void resume() {
        if (Objects.equals(state().getPaused(), true)) {
            engine().unpauseContainerCmd(container.getContainerId()).exec();
        }
    }

    @Override
    public void close() {
        container.stop();
    }

    private long starts() {
        return ready.matcher(container.getLogs()).results().count();
    }

    private boolean isRunning() {
        return Objects.equals(state().getRunning(), true);
    }

    private ContainerState state() {
        return container.getCurrentContainerInfo().getState();
    }

    private DockerClient engine() {
        return container.getDockerClient();
    }
}
