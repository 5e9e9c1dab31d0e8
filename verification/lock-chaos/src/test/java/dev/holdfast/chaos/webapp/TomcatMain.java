package dev.holdfast.chaos.webapp;

import java.io.File;
import java.io.InputStream;
import java.lang.ref.WeakReference;
import java.net.Proxy;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.apache.catalina.Context;
import org.apache.catalina.WebResourceRoot;
import org.apache.catalina.Wrapper;
import org.apache.catalina.core.JreMemoryLeakPreventionListener;
import org.apache.catalina.core.StandardContext;
import org.apache.catalina.startup.Tomcat;
import org.apache.catalina.webresources.DirResourceSet;
import org.apache.catalina.webresources.FileResourceSet;
import org.apache.catalina.webresources.StandardRoot;

/**
 * A JVM with only Tomcat on its class path. It deploys {@link LockingServlet}, sends it a request and undeploys it, twice.
 * Then it prints how many of the class loaders are still reachable.
 */
final class TomcatMain {
    private static final int DEPLOYMENTS = 2;
    private static final Duration PATIENCE = Duration.ofSeconds(20);

    private TomcatMain() {}

    /** Takes a folder for Tomcat, the store's URL, and the application's class path. */
    public static void main(String[] args) {
        try {
            Tomcat tomcat = new Tomcat();
            tomcat.setBaseDir(args[0]);
            tomcat.setPort(0);
            tomcat.getHost().setAutoDeploy(false);
            tomcat.getConnector().setProperty("address", "127.0.0.1");
            // As in the stock server.xml. It starts DriverManager before any application's driver can be seen.
            tomcat.getServer().addLifecycleListener(new JreMemoryLeakPreventionListener());
            tomcat.start();
            List<WeakReference<ClassLoader>> loaders = new ArrayList<>();
            for (int i = 0; i < DEPLOYMENTS; i++) {
                loaders.add(deployOnce(tomcat, args[1], args[2]));
            }
            long start = System.nanoTime();
            while (!loaders.isEmpty() && System.nanoTime() - start < PATIENCE.toNanos()) {
                Thread.sleep(250);
                System.gc();
                loaders.removeIf(loader -> loader.refersTo(null));
            }
            System.out.println("Class loaders left: " + loaders.size());
            System.out.println("Threads: " + Thread.getAllStackTraces().keySet());
        } catch (Throwable failure) {
            failure.printStackTrace(System.out);
        } finally {
            Runtime.getRuntime().halt(0);
        }
    }

    private static WeakReference<ClassLoader> deployOnce(Tomcat tomcat, String url, String classPath) throws Exception {
        Context context = new StandardContext();
        context.setPath("/shop");
        context.addLifecycleListener(new Tomcat.FixContextListener());
        context.setResources(resources(context, classPath));
        Wrapper servlet = Tomcat.addServlet(context, "locking", "dev.holdfast.chaos.webapp.LockingServlet");
        servlet.addInitParameter("url", url);
        servlet.setLoadOnStartup(1);
        context.addServletMapping("/", "locking");
        tomcat.getHost().addChild(context);
        URI page = URI.create("http://127.0.0.1:" + tomcat.getConnector().getLocalPort() + "/shop/");
        try (InputStream body = page.toURL().openConnection(Proxy.NO_PROXY).getInputStream()) {
            System.out.println("Response: " + new String(body.readAllBytes(), StandardCharsets.UTF_8));
        }
        WeakReference<ClassLoader> loader =
                new WeakReference<>(context.getLoader().getClassLoader());
        tomcat.getHost().removeChild(context);
        return loader;
    }

    private static WebResourceRoot resources(Context context, String classPath) {
        WebResourceRoot root = new StandardRoot(context);
        for (String entry : classPath.split(File.pathSeparator, -1)) {
            Path path = Path.of(entry);
            if (Files.isDirectory(path)) {
                root.addPostResources(new DirResourceSet(root, "/WEB-INF/classes", entry, "/"));
            } else if (Files.exists(path)) {
                root.addPostResources(new FileResourceSet(root, "/WEB-INF/lib/" + path.getFileName(), entry, "/"));
            }
        }
        return root;
    }
}
