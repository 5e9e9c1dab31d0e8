package dev.holdfast.tck;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Prints the table of rules by backend when the test run ends. */
final class Report implements BeforeAllCallback {
    private static final Map<String, List<Run.Result>> RESULTS = new LinkedHashMap<>();

    @Override
    public void beforeAll(ExtensionContext context) {
        context.getRoot().getStore(ExtensionContext.Namespace.GLOBAL).computeIfAbsent(Report.class, key ->
                (AutoCloseable) Report::print);
    }

    static synchronized void add(Class<?> kit, Run.Result result) {
        String backend = kit.getSimpleName().replaceFirst("(?<=.)(Tck)?(Test|IT)?$", "");
        RESULTS.computeIfAbsent(backend, key -> new ArrayList<>()).add(result);
    }

    private static synchronized void print() {
        if (!RESULTS.isEmpty()) {
            System.out.println(table(RESULTS));
            RESULTS.clear();
        }
    }

    static String table(Map<String, List<Run.Result>> byBackend) {
        StringBuilder out = new StringBuilder(String.format("%n%-27s", "Holdfast rule"));
        byBackend.keySet().forEach(backend -> out.append(column(backend, backend)));
        for (Rule rule : Rule.values()) {
            out.append(String.format("%n%2d %-24s", rule.number, rule.title));
            byBackend.forEach((backend, results) -> out.append(column(backend, cell(rule, results))));
        }
        return out.toString().replaceAll("(?m) +$", "");
    }

    private static String column(String backend, String text) {
        return text + " ".repeat(Math.max(1, Math.max(backend.length(), 17) + 2 - text.length()));
    }

    private static String cell(Rule rule, List<Run.Result> all) {
        List<Run.Result> results =
                all.stream().filter(result -> result.check().rule() == rule).toList();
        long failed =
                results.stream().filter(result -> result.failure() != null).count();
        long refused = results.stream().filter(Run.Result::refused).count();
        if (failed > 0) {
            return "FAILED " + failed + " of " + results.size();
        }
        if (refused == results.size()) {
            return results.isEmpty() ? "not run" : "refused";
        }
        return "ok " + (results.size() - refused) + (refused > 0 ? ", refused " + refused : "");
    }
}
