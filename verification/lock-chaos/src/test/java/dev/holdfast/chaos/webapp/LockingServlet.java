package dev.holdfast.chaos.webapp;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.locks.Lock;

/** A web application that connects when it starts, locks in each request, and closes its client when it stops. */
public final class LockingServlet extends HttpServlet {
    private static final long serialVersionUID = 1;
    private static final Duration WAIT = Duration.ofSeconds(30);

    private transient LockClient client;
    private transient LockClient rival;

    @Override
    public void init() {
        client = LockClient.connect(getInitParameter("url"));
        rival = LockClient.connect(getInitParameter("url"));
    }

    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response)
            throws IOException, ServletException {
        Lock view = client.lock("view").asLock();
        view.lock();
        try (Hold hold = client.lock("order").acquire(WAIT)) {
            client.lock("async")
                    .acquireAsync(WAIT)
                    .thenCompose(Hold::closeAsync)
                    .join();
            client.runOnce("job", Duration.ofMillis(100)).run(Hold::ensureValid);
            client.inspect(hold.name());
            rival.lock(hold.name()).tryAcquire(Duration.ofMillis(300)).ifPresent(Hold::close);
            response.getWriter().print("locked");
        } catch (InterruptedException e) {
            throw new ServletException(e);
        } finally {
            view.unlock();
        }
    }

    @Override
    public void destroy() {
        client.close();
        rival.close();
    }
}
