package dev.holdfast.flashsale;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.testbed.LocalProcess;
import dev.holdfast.testbed.Program;
import java.net.URLEncoder;
import java.nio.file.Path;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** A real Prometheus that scrapes the instances, with the alert rules that Holdfast ships. */
final class Prometheus implements AutoCloseable {
    static final Path MONITORING = Path.of("../../lock-micrometer/monitoring");

    private final LocalProcess server = new LocalProcess("prometheus");

    Prometheus(List<LocalProcess> instances) {
        server.copy(MONITORING.resolve("alerts.yml"));
        server.write("prometheus.yml", """
                global: {scrape_interval: 1s, evaluation_interval: 1s}
                rule_files: [alerts.yml]
                scrape_configs:
                  - job_name: flash-sale
                    metrics_path: /actuator/prometheus
                    static_configs:
                      - targets: %s
                """.formatted(instances.stream()
                .map(instance -> "'" + instance.address() + "'")
                .toList()));
        server.command(Program.find("prometheus", "prometheus"), "--config.file=prometheus.yml")
                .command("--storage.tsdb.path=data", "--web.listen-address=" + server.address())
                .readyWhenLogged("Server is ready to receive web requests")
                .launch();
    }

    void awaitReady() {
        server.awaitReady();
    }

    JsonNode get(String path) {
        return JsonMapper.shared()
                .readTree(Sale.send("GET", server, "/api/v1/" + path).join())
                .required("data");
    }

    /** The value of each series that the query gives now. */
    List<Double> query(String expression) {
        return get("query?query=" + URLEncoder.encode(expression, UTF_8))
                .get("result")
                .valueStream()
                .map(series -> Double.valueOf(series.get("value").get(1).asString()))
                .toList();
    }

    @Override
    public void close() {
        server.close();
    }
}
