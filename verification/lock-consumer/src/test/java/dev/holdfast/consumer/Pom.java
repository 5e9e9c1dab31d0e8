package dev.holdfast.consumer;

import java.nio.file.Path;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.xpath.XPathFactory;

final class Pom {
    private Pom() {}

    /** The text at an XPath; empty if there is none. */
    static String text(Path pom, String path) {
        try {
            var document = DocumentBuilderFactory.newDefaultInstance()
                    .newDocumentBuilder()
                    .parse(pom.toFile());
            return XPathFactory.newDefaultInstance().newXPath().evaluate(path, document);
        } catch (Exception e) {
            throw new IllegalStateException("Cannot read " + path + " in " + pom, e);
        }
    }
}
