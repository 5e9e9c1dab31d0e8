package dev.holdfast;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.lang.ref.WeakReference;
import java.net.URISyntaxException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.concurrent.locks.Lock;
import org.junit.jupiter.api.Test;

/** A container's threads outlive the application, so a closed client must leave nothing of the library's on them. */
class UnloadingTest {
    /** The JDK's caches of method handles refer softly to any class loader, so this needs a JVM that drops those. */
    @Test
    void aThreadThatUsedAJdkViewDoesNotKeepTheLibraryLoaded() throws Exception {
        Process java = new ProcessBuilder(
                        ProcessHandle.current().info().command().orElseThrow(),
                        "-XX:SoftRefLRUPolicyMSPerMB=0",
                        "-cp",
                        locationOf(Container.class),
                        Container.class.getName(),
                        locationOf(LockClient.class))
                .redirectErrorStream(true)
                .start();
        assertThat(new String(java.getInputStream().readAllBytes(), UTF_8)).endsWith("unloaded");
    }

    private static String locationOf(Class<?> type) throws URISyntaxException {
        return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI())
                .toString();
    }

    static final class Container {
        private Container() {}

        public static void main(String[] arguments) throws Exception {
            WeakReference<ClassLoader> loader =
                    useInALoaderOfItsOwn(Path.of(arguments[0]).toUri().toURL());
            for (int i = 0; i < 400 && !loader.refersTo(null); i++) {
                System.gc();
                Thread.sleep(50);
            }
            System.out.print(loader.refersTo(null) ? "unloaded" : "still there");
        }

        private static WeakReference<ClassLoader> useInALoaderOfItsOwn(URL library) throws Exception {
            Thread thread = Thread.currentThread();
            ClassLoader before = thread.getContextClassLoader();
            try (URLClassLoader loader = new URLClassLoader(new URL[] {library}, null)) {
                thread.setContextClassLoader(loader);
                Class<?> clients = loader.loadClass("dev.holdfast.LockClient");
                try (AutoCloseable client = (AutoCloseable)
                        clients.getMethod("connect", String.class).invoke(null, "mem:unloading")) {
                    Object lock = clients.getMethod("lock", String.class).invoke(client, "x");
                    Lock view = (Lock) loader.loadClass("dev.holdfast.DistributedLock")
                            .getMethod("asLock")
                            .invoke(lock);
                    view.lock();
                    try {
                        return new WeakReference<>(loader);
                    } finally {
                        view.unlock();
                    }
                }
            } finally {
                thread.setContextClassLoader(before);
            }
        }
    }
}
