package dev.holdfast;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.equivalentTo;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.fields;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The layers of this module, as {@code docs/architecture.md} draws them. */
class LayersTest {
    private static final JavaClasses CLASSES = new ClassFileImporter().importPath("target/classes");

    /** Each may use only those after it. */
    private static final List<String> LAYERS = List.of(
            "client",
            "recipes",
            "local",
            "migration",
            "routing",
            "session",
            "claim",
            "store",
            "runtime",
            "config",
            "mem",
            "spi");

    private static String[] packages(Stream<String> layers) {
        return layers.map(layer -> "dev.holdfast." + layer).toArray(String[]::new);
    }

    @Test
    void eachPackageIsALayer() {
        assertThat(CLASSES.stream().map(JavaClass::getPackageName).filter(name -> !name.equals("dev.holdfast")))
                .containsOnly(packages(LAYERS.stream()));
    }

    @Test
    void aLayerUsesNoneAboveIt() {
        for (int i = 1; i < LAYERS.size(); i++) {
            noClasses()
                    .that()
                    .resideInAnyPackage(packages(Stream.of(LAYERS.get(i))))
                    .should()
                    .dependOnClassesThat()
                    .resideInAnyPackage(packages(LAYERS.stream().limit(i)))
                    .check(CLASSES);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "recipes, migration routing session",
        "local, migration routing session",
        "runtime, config spi",
        "mem, config"
    })
    void aLayerSeesNothingThatItHasNoNeedOf(String layer, String hidden) {
        noClasses()
                .that()
                .resideInAnyPackage(packages(Stream.of(layer)))
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(packages(Arrays.stream(hidden.split(" ", -1))))
                .check(CLASSES);
    }

    @Test
    void theApiReachesTheEngineOnlyThroughItsStaticFactories() {
        noClasses()
                .that(resideInAnyPackage("dev.holdfast").and(DescribedPredicate.not(equivalentTo(LockClient.class))))
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(packages(LAYERS.stream()))
                .check(CLASSES);
    }

    @Test
    void noClassOfTheEngineShowsItsFields() {
        fields().that()
                .areNotStatic()
                .and()
                .areDeclaredInClassesThat(
                        resideInAnyPackage(packages(LAYERS.stream().limit(9)))
                                .and(JavaClass.Predicates.TOP_LEVEL_CLASSES))
                .should()
                .bePrivate()
                .check(CLASSES);
    }

    @Test
    void noCallerCanHoldAMutexThatTheEngineNeeds() {
        noClasses()
                .that()
                .resideInAnyPackage(packages(LAYERS.stream().limit(9)))
                .and()
                .haveNameNotMatching(".*\\.Events\\$Feed")
                .should()
                .dependOnClassesThat()
                .belongToAnyOf(ReentrantLock.class)
                .because("only callback threads deliver events")
                .check(CLASSES);
    }

    @Test
    void noLayerHasOverTwentyClasses() {
        Map<String, Long> sizes = CLASSES.stream()
                .filter(type -> type.isTopLevelClass() && !type.getSimpleName().equals("package-info"))
                .collect(groupingBy(JavaClass::getPackageName, counting()));
        sizes.remove("dev.holdfast");
        assertThat(sizes).allSatisfy((name, size) -> assertThat(size).as(name).isLessThanOrEqualTo(20));
    }
}
