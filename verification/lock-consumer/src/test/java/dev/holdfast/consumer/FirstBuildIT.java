package dev.holdfast.consumer;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("long")
class FirstBuildIT {
    /** A new user has no servers. Installing is left out, since the other tests must find the jars in a repository. */
    @Test
    void theReadmesInstallCommandRunsNoTest() throws Exception {
        Outside.release();
        Path checkout = Outside.HOME.resolve("first-build");
        Outside.copySources(Outside.CHECKOUT, checkout);
        assertThat(Outside.maven(checkout, "-T2", "-Dmaven.install.skip", "install", "-DskipTests"))
                .contains("Tests are skipped")
                .doesNotContain("Tests run:");
    }
}
