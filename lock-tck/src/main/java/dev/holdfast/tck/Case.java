package dev.holdfast.tck;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** One {@link Check} method. */
record Case(Rule rule, Check.Stage stage, Method method) {
    /** Every check, in the order of the rules. */
    static List<Case> all() {
        return Stream.of(
                        ExclusionChecks.class,
                        FencingChecks.class,
                        MigrationChecks.class,
                        LossChecks.class,
                        IdentityChecks.class,
                        OwnerChecks.class,
                        OrphanChecks.class,
                        ReleaseChecks.class,
                        OutcomeChecks.class,
                        StarvationChecks.class,
                        NameChecks.class,
                        GrowthChecks.class,
                        PressureChecks.class,
                        ClockChecks.class,
                        WeakeningChecks.class,
                        FairChecks.class,
                        ReadWriteChecks.class,
                        SemaphoreChecks.class,
                        MultiLockChecks.class,
                        StripedChecks.class,
                        RunOnceChecks.class,
                        ElectionChecks.class,
                        SingleFlightChecks.class)
                .flatMap(type -> Arrays.stream(type.getDeclaredMethods()))
                .filter(method -> method.isAnnotationPresent(Check.class))
                .map(method -> {
                    Check check = method.getAnnotation(Check.class);
                    return new Case(check.rule(), check.stage(), method);
                })
                .sorted(Comparator.comparing(Case::rule).thenComparing(Case::title))
                .toList();
    }

    /** Such as "Rule 4 (Only the owner releases): second close does nothing". */
    String title() {
        String words = method.getName().replaceAll("([A-Z])", " $1").toLowerCase(Locale.ROOT);
        return "Rule " + rule.number + " (" + rule.title + "): " + words;
    }

    void run(Trial trial) throws Throwable {
        try {
            method.invoke(null, trial);
        } catch (InvocationTargetException e) {
            throw e.getTargetException();
        }
    }
}
