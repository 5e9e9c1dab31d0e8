package dev.holdfast.cli;

import static java.util.Comparator.comparing;

import dev.holdfast.BackendInfo;
import dev.holdfast.LockClient;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import picocli.CommandLine.Command;

@Command(
        description = "List the backends on the class path, weakest first.",
        footer = {"  holdfast backends", "  java -cp holdfast.jar:my-backend.jar dev.holdfast.cli.Main backends"})
final class BackendsCommand extends Report {
    @Override
    public Integer call() {
        List<BackendInfo> backends = LockClient.backends().stream()
                .sorted(comparing(BackendInfo::consistency).thenComparing(BackendInfo::name))
                .toList();
        if (json) {
            Json.print(backends.stream().map(BackendsCommand::json).toList());
            return Exit.OK;
        }
        Table table = new Table("BACKEND", "CONSISTENCY", "CAPABILITIES", "SCHEMES");
        for (BackendInfo backend : backends) {
            table.row(backend.name(), backend.consistency(), cell(backend.capabilities()), cell(backend.schemes()));
        }
        table.print();
        return Exit.OK;
    }

    private static Json json(BackendInfo backend) {
        return new Json()
                .with("name", backend.name())
                .with("consistency", backend.consistency())
                .with("capabilities", words(backend.capabilities()))
                .with("schemes", words(backend.schemes()))
                .with("options", words(backend.options()));
    }

    private static String cell(Collection<?> values) {
        return Terminal.word(String.join(",", words(values)));
    }

    private static List<String> words(Collection<?> values) {
        return values.stream()
                .map(value -> value.toString().toLowerCase(Locale.ROOT))
                .sorted()
                .toList();
    }
}
