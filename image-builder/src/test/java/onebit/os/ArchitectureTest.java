package onebit.os;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.List;
import onebit.os.base.Layers;
import org.junit.jupiter.api.Test;

/** Cache keys rely on these rules: a stage's key covers only the code of its own layer and those below. */
class ArchitectureTest {
    private static final JavaClasses PROGRAM = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("onebit.os");

    @Test
    void everyClassIsInALayer() {
        classes().should().resideInAnyPackage(packages(Layers.ROWS, "")).check(PROGRAM);
    }

    @Test
    void eachPackageUsesOnlyThoseBelowIt() {
        for (int row = 0; row < Layers.ROWS.size(); row++) {
            for (var name : Layers.ROWS.get(row)) {
                noClasses()
                        .that()
                        .resideInAPackage("onebit.os." + name + "..")
                        .should()
                        .dependOnClassesThat()
                        .resideInAnyPackage(packages(Layers.ROWS.subList(row, Layers.ROWS.size()), name))
                        .check(PROGRAM);
            }
        }
    }

    @Test
    void onlyCommandsPrintResults() {
        noClasses()
                .that()
                .resideOutsideOfPackage("onebit.os.cli")
                .should()
                .accessField(System.class, "out")
                .check(PROGRAM);
    }

    private static String[] packages(List<List<String>> rows, String except) {
        return rows.stream()
                .flatMap(List::stream)
                .filter(name -> !name.equals(except))
                .map(name -> "onebit.os." + name + "..")
                .toArray(String[]::new);
    }
}
