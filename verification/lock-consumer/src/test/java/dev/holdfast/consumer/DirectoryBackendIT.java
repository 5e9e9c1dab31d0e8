package dev.holdfast.consumer;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("long")
class DirectoryBackendIT {
    @Test
    void theGuidesBackendPassesThePublishedKit() throws Exception {
        Outside.release();
        Path project = Outside.HOME.resolve("directory-backend");
        Outside.copySources(Outside.CHECKOUT.resolve("examples/directory-backend"), project);
        String scale = "-Dtck.scale=" + System.getProperty("tck.scale", "1");
        assertThat(Outside.maven(project, scale, "-DargLine=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC", "test"))
                .containsPattern("Tests run: \\d{2,}, Failures: 0, Errors: 0, Skipped: 0")
                .doesNotContain("refused");
    }
}
