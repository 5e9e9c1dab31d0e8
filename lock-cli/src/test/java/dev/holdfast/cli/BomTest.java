package dev.holdfast.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.util.ArrayList;
import java.util.List;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.xpath.XPathConstants;
import javax.xml.xpath.XPathFactory;
import org.junit.jupiter.api.Test;
import org.w3c.dom.NodeList;

/** The BOM has no parent and no tests of its own, so this keeps it in step with the reactor. */
class BomTest {
    @Test
    void managesThePublishedModulesAndNothingElse() throws Exception {
        List<String> published = new ArrayList<>();
        for (String module : select(".", "/project/modules/module")) {
            if (select(module, "/project/properties/maven.deploy.skip[.='true']")
                    .isEmpty()) {
                published.addAll(select(module, "/project[not(packaging='pom')]/artifactId"));
            }
        }
        assertThat(select("lock-bom", "//dependency/artifactId")).containsExactlyInAnyOrderElementsOf(published);
        assertThat(select("lock-bom", "/project/parent")).isEmpty();
        assertThat(select("lock-bom", "/project/version")).isEqualTo(select(".", "/project/version"));
    }

    private static List<String> select(String module, String path) throws Exception {
        var pom = DocumentBuilderFactory.newInstance().newDocumentBuilder().parse(new File("../" + module, "pom.xml"));
        var nodes = (NodeList) XPathFactory.newInstance().newXPath().evaluate(path, pom, XPathConstants.NODESET);
        List<String> texts = new ArrayList<>();
        for (int i = 0; i < nodes.getLength(); i++) {
            texts.add(nodes.item(i).getTextContent());
        }
        return texts;
    }
}
