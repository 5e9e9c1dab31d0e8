package dev.holdfast.micrometer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.testbed.Program;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class AlertRulesTest {
    private static final Path CASES = Path.of("monitoring/alerts-test.yml");

    @Test
    void eachRuleFiresWhenItShouldAndNotBefore() throws Exception {
        String promtool = Program.find("promtool", "prometheus").toString();
        Process run = new ProcessBuilder(promtool, "test", "rules", CASES.toString())
                .redirectErrorStream(true)
                .start();
        String output = new String(run.getInputStream().readAllBytes(), UTF_8);
        assertThat(run.waitFor()).as(output).isZero();

        String rules = Files.readString(CASES.resolveSibling("alerts.yml"));
        assertThat(Files.readString(CASES))
                .contains(Pattern.compile("alert: (\\w+)")
                        .matcher(rules)
                        .results()
                        .map(rule -> "alertname: " + rule.group(1))
                        .toList());
    }
}
