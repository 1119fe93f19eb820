package onebit.os.cli;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import onebit.os.base.BadInput;
import onebit.os.definition.EngineKind;
import onebit.os.keys.SigningKeys;
import onebit.os.release.Publishing;
import onebit.os.release.Site;
import onebit.os.release.weekly.Settings;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Where `release` and `promote` publish. */
final class TargetOptions {
    @Option(
            names = "--to",
            paramLabel = "DIR",
            description = "A folder of releases, in place of the settings' targets.")
    Optional<Path> folder = Optional.empty();

    @Option(names = "--target", paramLabel = "NAME", description = "Only this one of the settings' targets.")
    Optional<String> name = Optional.empty();

    @Mixin
    SettingsOptions settings = new SettingsOptions();

    /** Opens the targets. Without --to or --target, those are the targets of the settings' images with this engine. */
    List<Publishing> open(Optional<EngineKind> engine, SigningKeys keys) {
        if (folder.isPresent() && name.isPresent()) {
            throw new BadInput("--to and --target each name the target", "give one of them");
        }
        if (folder.isPresent()) {
            return List.of(new Publishing(new Site(folder.orElseThrow()), Publishing.Policy.STRICT, keys));
        }
        if (!Files.exists(settings.file)) {
            throw new BadInput(
                    "no target is named, and there are no settings at " + settings.file,
                    "give --to DIR, or write the settings as docs/weekly.md shows");
        }
        return Settings.readTargets(settings.file, name, engine).stream()
                .map(target -> target.publishing(keys))
                .toList();
    }
}
