package dev.holdfast.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.testbed.Ports;
import java.io.IOException;
import java.io.RandomAccessFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class UsageIT {
    @RegisterExtension
    final Cli cli = new Cli();

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "inspekt                                     | 64 | Did you mean inspect?",
                "run -- ls x                                 | 64 | then --",
                "run job --wait 5 -- true                    | 64 | unit",
                "release job                                 | 64 | --token",
                "migrate                                     | 64 | subcommand",
                "list --ulr=nosuch://:hunter2@store          | 64 | --ulr",
                "release job --token 1 --password hunter2    | 64 | --password",
                "demo --url mem:                             | 64 | private",
                "list                                        | 78 | holdfast.url",
                "--url nosuch://:hunter2@store list          | 78 | nosuch",
                "list --config absent.properties             | 78 | absent.properties",
                "-Dholdfast.leese=5s list -Dholdfast.url=mem: | 78 | holdfast.lease",
                "migrate status --url mem:                   | 78 | migrate-to",
            })
    void mistakeIsOneLineWithNoSecret(String args, int code, String hint) {
        assertThat(cli.run(args.split(" ", -1)).fails(code)).contains(hint).doesNotContain("hunter2");
    }

    /** Each argument is nearly as long as Linux allows. */
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "list --url mem: HUGE                    | 64",
                "list --url mem:HUGE                     | 78",
                "list --url mem: --HUGE                  | 64",
                "list --url mem: -DHUGE=1                | 78",
                "list --config HUGE                      | 78",
                "list --config huge.properties           | 78",
                "run job --url mem: --wait HUGE -- true  | 64",
                "run job --url mem: --label HUGE -- true | 64",
            })
    void hugeInputIsRefusedInOneShortLineThatStatesTheLimit(String args, int code) throws IOException {
        try (RandomAccessFile sparse =
                new RandomAccessFile(cli.file("huge.properties").toFile(), "rw")) {
            sparse.setLength(100_000_000);
        }
        cli.environment.put("JDK_JAVA_OPTIONS", "-Xmx64m");
        Cli.Run run = cli.run(args.replace("HUGE", ":".repeat(120_000)).split(" ", -1));
        assertThat(run.exits(code).notes().getLast()).matches("holdfast: .{0,200}at most \\d.{0,200}");
    }

    @Test
    void unreachableStoreExits69WithoutRunningTheCommand() {
        String address = "127.0.0.1:" + Ports.free();
        String url = "jdbc:postgresql://" + address + "/db?password=hunter2";
        assertThat(cli.run("run", "job", "--url", url, "--", "touch", "ran").fails(69))
                .contains(address)
                .doesNotContain("hunter2");
        assertThat(cli.file("ran")).doesNotExist();
    }

    @Test
    void nameThatTheLocaleGarblesNeverBecomesAnotherLock() {
        cli.environment.put("LC_ALL", "C");
        Cli.Run run = cli.run("inspect", "--url", "mem:", "café");
        // Where the JVM reads UTF-8 in any locale, as on macOS, the name arrives whole.
        assertThat(run.out() + run.err()).containsAnyOf("Use a UTF-8 locale", "'café' is free");
    }

    @Test
    void helpHasExamples() {
        assertThat(cli.run("--help").exits(0).out()).contains("Examples:", "raise-tokens", "migrate", "demo");
        assertThat(cli.run("help", "run").exits(0).out()).contains("holdfast run backup --", "75", "--url");
        assertThat(cli.run("migrate", "cutover", "--help").exits(0).out()).contains("--dry-run", "Examples:");
        assertThat(cli.run("--version").exits(0).out()).matches("holdfast \\d\\S+\n");
    }

    @Test
    void completionWorksInBash() {
        String script = cli.run("completion").exits(0).outFile().toString();
        String complete = "source \"$0\"; COMP_LINE='holdfast migrate cu'; COMP_WORDS=($COMP_LINE); COMP_CWORD=2;"
                + " _complete_holdfast; echo ${COMPREPLY[@]}";
        assertThat(cli.exec("bash", "-c", complete, script).exits(0).out()).isEqualTo("cutover\n");
    }
}
