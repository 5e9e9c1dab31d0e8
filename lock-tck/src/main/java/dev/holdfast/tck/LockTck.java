package dev.holdfast.tck;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * The compatibility kit. Extend it in a test, start a server in a static {@code @BeforeAll} method, and return its
 * {@link #url}. The hooks are called after that method, from several threads at once.
 */
@ExtendWith(Report.class)
public abstract class LockTck {
    private static final Pattern ENDPOINT =
            Pattern.compile("(?<=//|[,@])(\\[[0-9a-fA-F:]+]|[\\w.-]+):\\d{1,5}(?=[,/?;]|$)");

    /** For subclasses. */
    protected LockTck() {}

    /** The store's URL, with every port written out, and no {@code lease}, {@code timeout} or {@code namespace}. */
    protected abstract String url();

    /** More keys for every client, spelt as in the file, such as {@code holdfast.restart-grace}. */
    protected Map<String, String> configuration() {
        return Map.of();
    }

    /**
     * Whether clients reach the store by TCP. If not, as with a shared directory, faults come from a decorator around
     * the {@link dev.holdfast.spi.LockStore}.
     */
    protected boolean networked() {
        return true;
    }

    /** Each {@code host:port} that a client may connect to. By default, those in the URL. */
    protected List<String> endpoints() {
        return endpointsIn(url());
    }

    /**
     * A URL whose client reaches the store only through proxies. By default the addresses are replaced in the text;
     * override it where a client learns of servers from other servers.
     *
     * @param proxyByEndpoint a proxy's {@code host:port} for each of the {@link #endpoints}
     */
    protected String urlThrough(Map<String, String> proxyByEndpoint) {
        return replaceEndpoints(url(), proxyByEndpoint);
    }

    /**
     * The URL of a second store, which shares no data with the first. It differs from {@link #url} only in its
     * {@code host:port} pairs, and has one for each of the {@link #endpoints}. The kit moves a client's address there,
     * and lists servers of both in one URL. By default there is none, and a decorator plays that part with another
     * namespace, which cannot show how your store reconnects.
     */
    protected Optional<String> otherUrl() {
        return Optional.empty();
    }

    /**
     * Counts one namespace's live keys, rows or nodes with the store's own tools. Other namespaces are in use meanwhile.
     * By default it is empty, and the kit counts what the SPI shows, which cannot find what the store hides.
     */
    protected OptionalLong liveEntries(String namespace) throws Exception {
        return OptionalLong.empty();
    }

    /** Options for the child JVMs, such as a trust store's system properties. */
    protected List<String> jvmOptions() {
        return List.of();
    }

    /** The lease that clients ask for. Most checks wait for a few of them. */
    protected Duration lease() {
        return Time.scaled(2000);
    }

    /** How long after its lease the store may keep a dead client's claim. */
    protected Duration expiryStep() {
        return Duration.ofMillis(500);
    }

    /** Every rule. The system property {@code tck.only} picks checks by a regular expression. */
    @TestFactory
    public final Stream<DynamicTest> rules() {
        return run(false);
    }

    /** The checks of size, at their full counts. */
    @Tag("long")
    @TestFactory
    public final Stream<DynamicTest> rulesAtFullSize() {
        return run(true);
    }

    static List<String> endpointsIn(String url) {
        return ENDPOINT.matcher(url).results().map(MatchResult::group).toList();
    }

    static String replaceEndpoints(String url, Map<String, String> replacements) {
        return ENDPOINT.matcher(url)
                .replaceAll(found -> Matcher.quoteReplacement(replacements.getOrDefault(found.group(), found.group())));
    }

    private Stream<DynamicTest> run(boolean fullSize) {
        Pattern only = Pattern.compile(System.getProperty("tck.only", ""));
        Run run = new Run(
                this,
                check -> (check.stage() == Check.Stage.FULL_SIZE) == fullSize
                        && only.matcher(check.title()).find());
        return run.start().stream()
                .map(pending -> DynamicTest.dynamicTest(pending.check().title(), () -> {
                    Run.Result result = pending.result().get();
                    Report.add(getClass(), result);
                    result.rethrow();
                }))
                .onClose(run::close);
    }
}
