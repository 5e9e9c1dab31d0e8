package dev.holdfast.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.bench.Contender.Role;
import java.io.StringReader;
import java.util.List;
import java.util.Map;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Test;
import org.w3c.dom.Document;
import org.xml.sax.InputSource;

class ReportTest {
    private static final List<Result> RESULTS = List.of(
            result("Holdfast", Role.HOLDFAST, 9000, ""),
            result("Slow", Role.PEER, 1000, ""),
            result("Fast", Role.PEER, 3000, ""),
            result("Broken", Role.PEER, 0, "it hung"),
            result("Floor", Role.FLOOR, 10_000, ""));
    private static final Report REPORT = new Report(Map.of("Store", RESULTS));

    @Test
    void theRatioIsToTheFastestPeerAndNeverToTheFloor() {
        assertThat(REPORT.markdown())
                .contains("| Store | 9,000, **3×**, 90% of the floor, Broken failed |")
                .contains("| hot | Fast | 3,000 | 1,500–6,000 | 1.5 µs | 2.5 ms | 3 s | 25/75 | 0.125 |")
                .contains("| hot | Broken | failed: it hung |");
    }

    @Test
    void resultsSurviveTheirFile() {
        assertThat(RESULTS.stream().map(Result::line).map(Result::parse)).containsExactlyElementsOf(RESULTS);
    }

    @Test
    void theChartIsSvgWithABarForEachResult() throws Exception {
        Document chart = DocumentBuilderFactory.newInstance()
                .newDocumentBuilder()
                .parse(new InputSource(new StringReader(Chart.draw(REPORT))));
        assertThat(chart.getElementsByTagName("rect").getLength()).isEqualTo(1 + RESULTS.size());
        assertThat(chart.getDocumentElement().getTextContent()).contains("9,000", "failed");
    }

    private static Result result(String name, Role role, double rate, String failure) {
        return new Result(
                "hot",
                name,
                role,
                rate,
                rate / 2,
                rate * 2,
                1500,
                2_500_000,
                3_000_000_000L,
                List.of(1L, 3L),
                0.125,
                failure);
    }
}
