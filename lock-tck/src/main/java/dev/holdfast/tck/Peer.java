package dev.holdfast.tck;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** A client in another process, which obeys {@link Agent}'s commands. */
interface Peer extends AutoCloseable {
    static Peer start(Subject subject, String namespace, Role role) throws Exception {
        if (subject.inProcess() && role != Role.SKEWED) {
            Tap tap = new Tap(subject.backend);
            return new Simulated(new Agent(subject.connect(subject.builder(namespace, tap))), tap);
        }
        Child child = new Child(
                ChildJvm.start(Agent.class, subject.keys(namespace), subject.kit.jvmOptions(), role == Role.SKEWED));
        try {
            Time.get(child.send("clock"), Time.PATIENCE.multipliedBy(4));
            return child;
        } catch (Exception | AssertionError e) {
            child.close();
            throw e;
        }
    }

    CompletableFuture<String> send(Object... command);

    default String ask(Object... command) throws Exception {
        return Time.get(send(command));
    }

    /** Sends a command that is answered with a number. */
    default long number(Object... command) throws Exception {
        return Long.parseLong(ask(command));
    }

    void kill();

    void pause();

    void resume();

    private static String line(Object... command) {
        return Arrays.stream(command).map(String::valueOf).collect(joining("\t"));
    }

    enum Role {
        VICTIM,
        SLEEPER,
        SKEWED
    }

    /** A real process. */
    final class Child implements Peer {
        final ChildJvm jvm;

        private final AtomicInteger ids = new AtomicInteger();
        private final Map<String, CompletableFuture<String>> unanswered = new ConcurrentHashMap<>();
        private final CompletableFuture<String> ended;

        Child(ChildJvm jvm) {
            this.jvm = jvm;
            this.ended = Time.spawn(this::listen);
        }

        private String listen() throws IOException {
            for (String line = jvm.output().readLine();
                    line != null;
                    line = jvm.output().readLine()) {
                String[] parts = line.split("\t", 3);
                CompletableFuture<String> reply = unanswered.remove(parts[0]);
                if (reply != null && parts[1].equals("ok")) {
                    reply.complete(parts[2]);
                } else if (reply != null) {
                    reply.completeExceptionally(new AssertionError("In the child JVM: " + parts[2] + "\n" + jvm.log()));
                }
            }
            throw new AssertionError("The child JVM ended:\n" + jvm.log());
        }

        @Override
        public CompletableFuture<String> send(Object... command) {
            String id = "#" + ids.incrementAndGet();
            CompletableFuture<String> reply = new CompletableFuture<>();
            unanswered.put(id, reply);
            jvm.send(id + "\t" + line(command));
            return reply.applyToEither(ended, answer -> answer);
        }

        @Override
        public void kill() {
            jvm.kill();
        }

        @Override
        public void pause() {
            jvm.pause();
        }

        @Override
        public void resume() {
            jvm.resume();
        }

        @Override
        public void close() {
            jvm.close();
        }
    }

    /** For a store that no other process can reach. To the store, a dead or frozen client is one that says nothing. */
    record Simulated(Agent agent, Tap tap) implements Peer {
        @Override
        public CompletableFuture<String> send(Object... command) {
            return Time.spawn(() -> agent.obey(line(command)));
        }

        @Override
        public void kill() {
            pause();
        }

        @Override
        public void pause() {
            tap.impose(Network.Fault.CUT);
        }

        @Override
        public void resume() {
            tap.heal();
        }

        @Override
        public void close() {
            tap.heal();
            agent.client.close();
        }
    }
}
