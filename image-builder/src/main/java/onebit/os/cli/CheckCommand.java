package onebit.os.cli;

import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import onebit.os.base.Json;
import onebit.os.base.Text;
import onebit.os.bump.Check;
import onebit.os.definition.EngineKind;
import onebit.os.store.Store;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(description = "Check that pins, holds, lock and registry agree, and that the pins can be fetched and built.")
final class CheckCommand extends StoreCommand {
    @Mixin
    ProjectOptions source = new ProjectOptions();

    @Option(
            names = "--engine",
            paramLabel = "ENGINE",
            description = "The engine that must be fit to build: ${COMPLETION-CANDIDATES} (default: the definition's).")
    Optional<EngineKind> engine = Optional.empty();

    @Option(names = "--json", description = "Print the findings as JSON.")
    boolean json;

    @Override
    void run(Store store) throws IOException {
        var project = source.project();
        var check = Check.of(project, engine.orElse(project.definition().engine()), store, source.offline);
        System.out.print(
                json
                        ? Json.pretty(check)
                        : Text.columns(check.findings().stream()
                                .map(one -> List.of(
                                        one.verdict()
                                                .name()
                                                .toLowerCase(Locale.ROOT)
                                                .replace('_', ' '),
                                        one.subject(),
                                        one.detail()))));
        check.requirePassed();
    }
}
