package onebit.os.cli;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import onebit.os.base.BadInput;
import onebit.os.channel.Channel;
import onebit.os.channel.ReleaseName;
import onebit.os.channel.Versions;
import onebit.os.definition.EngineKind;
import onebit.os.image.Keys;
import onebit.os.release.Promotion;
import onebit.os.release.Site;
import onebit.os.release.Target;
import onebit.os.release.weekly.TargetSettings;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(description = "Point the stable channel at a published release that has passed the hardware gate.")
final class PromoteCommand implements Callable<Integer> {
    @Parameters(paramLabel = "VERSION", description = "Such as 2027.01.")
    String version = "";

    @Mixin
    SettingsOptions source = new SettingsOptions();

    @Option(
            names = "--to",
            paramLabel = "DIR",
            description = "A folder of releases, in place of the settings' targets.")
    Optional<Path> folder = Optional.empty();

    @Mixin
    GroundsOptions grounds = new GroundsOptions();

    @Option(names = "--withdraw", description = "Take the release out of each channel that names it.")
    boolean withdraw;

    private record Found(Promotion promotion, ReleaseName release) {}

    @Override
    public Integer call() throws IOException {
        var keys = Keys.ofUser();
        keys.releaseKey();
        var found = find(keys);
        if (withdraw) {
            for (var one : found) {
                var channels = one.promotion().withdraw(one.release());
                System.out.printf(
                        "%s at %s: %s%n",
                        one.release(),
                        one.promotion().target(),
                        channels.isEmpty()
                                ? "withdrawn; no channel names it now"
                                : "withdrawn from " + String.join(" and ", channels));
            }
            return 0;
        }
        // All are approved before any moves.
        var approved = new LinkedHashMap<Found, Channel>();
        for (var one : found) {
            approved.put(one, one.promotion().approve(one.release(), grounds.read()));
        }
        for (var one : approved.entrySet()) {
            var target = one.getKey().promotion().target();
            target.point(one.getValue(), keys);
            System.out.printf("%s is stable at %s%n", one.getKey().release(), target);
        }
        return 0;
    }

    private List<Found> find(Keys keys) throws IOException {
        var targets = folder.isPresent()
                ? List.<Target>of(new Site(folder.orElseThrow()))
                : source.read().images().stream()
                        .flatMap(image -> image.targets().stream())
                        .distinct()
                        .map(TargetSettings::open)
                        .toList();
        var found = new ArrayList<Found>();
        var versions = new TreeSet<>(Versions.ORDER);
        for (var target : targets) {
            for (var release : target.releases()) {
                if (source.engine
                        .map(EngineKind::toString)
                        .orElse(release.engine())
                        .equals(release.engine())) {
                    versions.add(release.version());
                    if (release.version().equals(version.strip())) {
                        found.add(new Found(new Promotion(target, keys), release));
                    }
                }
            }
        }
        if (found.isEmpty()) {
            throw new BadInput(
                    "version %s is not published at %s".formatted(version, targets),
                    versions.isEmpty() ? "publish it first" : "name one of " + String.join(", ", versions));
        }
        return found;
    }
}
