package onebit.os.cli;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import onebit.os.definition.EngineKind;
import onebit.os.release.weekly.Settings;
import picocli.CommandLine.Option;

/** The options that choose the weekly job's settings file, and which of its images to use. */
final class SettingsOptions {
    @Option(
            names = "--settings",
            paramLabel = "FILE",
            description = "The job's settings (default: ~/.config/1bit-os/weekly.toml).")
    Path file = Settings.defaultFile();

    @Option(names = "--engine", paramLabel = "ENGINE", description = "Only the images with this engine: stock or hrx.")
    Optional<EngineKind> engine = Optional.empty();

    Settings read() {
        return Settings.read(file, engine);
    }

    /** These options as arguments for another process. The path is absolute, as it may run in any folder. */
    List<String> asWords() {
        return Stream.concat(
                        Stream.of(
                                "--settings", file.toAbsolutePath().normalize().toString()),
                        engine.stream().map(kind -> "--engine=" + kind))
                .toList();
    }
}
