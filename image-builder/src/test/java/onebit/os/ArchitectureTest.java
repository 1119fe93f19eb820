package onebit.os;

import static com.tngtech.archunit.core.domain.JavaAccess.Predicates.target;
import static com.tngtech.archunit.core.domain.properties.HasName.Predicates.nameMatching;
import static com.tngtech.archunit.core.domain.properties.HasOwner.Predicates.With.owner;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.List;
import onebit.os.base.WebClient;
import onebit.os.store.Layers;
import org.junit.jupiter.api.Test;

/** Cache keys rely on these rules: a stage's key covers only the code of its own layer and those below. */
class ArchitectureTest {
    private static final JavaClasses PROGRAM = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .withImportOption(location -> !location.contains("-tests.jar"))
            // The box's program is no part of the builder.
            .withImportOption(location -> !location.contains("/onebit/os/agent/"))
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

    @Test
    void thereIsOneHttpClient() {
        noClasses()
                .should()
                .dependOnClassesThat()
                .haveNameMatching("java\\.net\\.(http\\..*|.*URLConnection)")
                .check(PROGRAM);
        noClasses()
                .that()
                .doNotBelongToAnyOf(WebClient.class)
                .should()
                .callConstructorWhere(target(owner(nameMatching("okhttp3\\.OkHttpClient.*"))))
                .check(PROGRAM);
    }

    /** So that it can run where the builder does not. */
    @Test
    void theHttpClientNeedsNothingOfOursButFailures() {
        var client = "Http|HttpFault|WebClient|Retries|NoSourceLeft|Proxies|HostTrust";
        var named = "onebit\\.os\\.base\\.(%s)(\\$.*)?";
        classes()
                .that()
                .haveNameMatching(named.formatted(client))
                .should()
                .onlyDependOnClassesThat()
                .haveNameMatching("(?!onebit).*|" + named.formatted(client + "|Cause|Failure|BadInput|Failed|TryLater"))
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
