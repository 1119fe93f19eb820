package onebit.os.cli;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import onebit.os.base.Progress;
import onebit.os.base.Text;
import onebit.os.definition.EngineKind;
import onebit.os.engine.SourceOverrides;
import onebit.os.format.erofs.CompressionLevel;
import onebit.os.image.ImageBuilder;
import onebit.os.image.Project;
import onebit.os.store.Pruner;
import onebit.os.store.Store;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** What {@code build} and {@code try} share. */
final class BuildOptions {
    @Mixin
    ProjectOptions source = new ProjectOptions();

    @Option(
            names = "--engine",
            paramLabel = "ENGINE",
            description = "One of: ${COMPLETION-CANDIDATES} (default: the definition's).")
    @Nullable
    EngineKind engine;

    @Option(names = "--version", paramLabel = "VERSION", description = "The image's version (default: 0).")
    String version = "0";

    @Option(
            names = {"-o", "--output"},
            paramLabel = "DIR",
            description = "Where 1bit-os.raw goes (default: out).")
    Path output = Path.of("out");

    @Option(
            names = "--compression",
            paramLabel = "LEVEL",
            description = "fast (the default), or best for a release, which takes minutes the first time.")
    CompressionLevel compression = CompressionLevel.FAST;

    @Option(
            names = "--source",
            paramLabel = "PIN=DIR|COMMIT",
            description = "Build unmerged work in place of a pin. The image cannot be published.")
    List<String> overrides = new ArrayList<>();

    Path build(Project project, Store store) throws IOException {
        var started = Instant.now();
        var result = new ImageBuilder(store, source.mirror(), project, compression)
                .build(engineOf(project), version, output, SourceOverrides.parse(overrides));
        Progress.step(
                result.rebuilt()
                        ? "Built in " + Text.seconds(Duration.between(started, Instant.now()))
                        : "Nothing has changed");
        new Pruner(store).pruneIfDue(CacheCommand.limit());
        return result.image();
    }

    List<String> pathsThatVary(Project project, Store store) throws IOException {
        return new ImageBuilder(store, source.mirror(), project, compression)
                .pathsThatVary(engineOf(project), version, output, SourceOverrides.parse(overrides));
    }

    private EngineKind engineOf(Project project) {
        return engine == null ? project.definition().engine() : engine;
    }
}
