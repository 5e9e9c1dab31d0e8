package dev.holdfast.cli;

import dev.holdfast.Finding;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import picocli.CommandLine.Command;

@Command(
        description = {"Check each configured store, and say how to fix what is wrong.", "Exits 1 if it finds an error."
        },
        footer = {"  holdfast doctor --url redis://localhost:6379", "  holdfast doctor --config prod.properties --json"
        })
final class DoctorCommand extends Report {
    @Override
    public Integer call() {
        Map<String, List<Finding>> stores =
                Progress.during("Checking", () -> settings().builder().diagnose());
        long errors = count(stores, Finding.Level.ERROR);
        if (json) {
            Json.print(stores.entrySet().stream().map(DoctorCommand::json).toList());
        } else {
            stores.forEach(DoctorCommand::print);
            Terminal.print(Terminal.count(errors, "error") + ", "
                    + Terminal.count(count(stores, Finding.Level.WARNING), "warning") + ".");
        }
        return errors == 0 ? Exit.OK : Exit.NO;
    }

    private static void print(String useCase, List<Finding> findings) {
        Terminal.print("Use case " + useCase);
        for (Finding finding : findings) {
            Terminal.print("  %-8s %-14s %s".formatted(level(finding), finding.subject(), finding.message()));
            if (!finding.fix().isEmpty()) {
                Terminal.print("  %-8s %-14s Fix: %s".formatted("", "", finding.fix()));
            }
        }
        Terminal.print("");
    }

    private static Json json(Map.Entry<String, List<Finding>> store) {
        List<Json> findings = store.getValue().stream()
                .map(finding -> new Json()
                        .with("level", level(finding))
                        .with("subject", finding.subject())
                        .with("message", finding.message())
                        .with("fix", finding.fix()))
                .toList();
        return new Json().with("useCase", store.getKey()).with("findings", findings);
    }

    private static String level(Finding finding) {
        return finding.level().name().toLowerCase(Locale.ROOT);
    }

    private static long count(Map<String, List<Finding>> stores, Finding.Level level) {
        return stores.values().stream()
                .flatMap(List::stream)
                .filter(finding -> finding.level() == level)
                .count();
    }
}
