package onebit.os.release.weekly;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import onebit.os.base.Places;
import onebit.os.bump.Bump;
import onebit.os.format.erofs.CompressionLevel;
import onebit.os.pins.PinName;
import onebit.os.release.guard.Step;

/**
 * The command line of each step.
 *
 * @param self starts the program that is running
 * @param options the job's own, for its inner steps
 */
record Commands(Settings settings, Workspace workspace, List<String> self, List<String> options) {
    Step inner(InnerStep step) {
        return own(step.toString(), words("weekly", options, "--step", step), settings.state(), false);
    }

    Step inner(InnerStep step, Settings.Image image) {
        boolean heavy = step == InnerStep.SIGN || step == InnerStep.UPDATES;
        return of(step + " " + image.id(), heavy, "weekly", options, "--step", step, "--image", image.id());
    }

    Step bumpDebian(Settings.Image image) {
        var bumps = settings.bumps();
        return of(
                "bump debian",
                false,
                "bump",
                Bump.DEBIAN,
                "-f",
                image.definition(),
                bumps.asOf().map(day -> List.of("--as-of", day)).orElse(List.of()),
                bumps.keyring().map(file -> List.of("--keyring", file)).orElse(List.of()));
    }

    /** With no pin named, `bump` also takes the others to their branches' tips. */
    Step bumpEngine(Settings.Image image) {
        return of(
                "bump engine",
                false,
                "bump",
                settings.bumps().tips() ? List.of() : PinName.ENGINE,
                "-f",
                image.definition());
    }

    /** An image without source pins needs none of their repositories. */
    Step check(Settings.Image image, boolean hasPins) {
        return of(
                "check " + image.id(),
                false,
                "check",
                "-f",
                image.definition(),
                hasPins ? List.of("--engine", image.engine()) : "--offline");
    }

    Step lockPins(Settings.Image image) {
        return of("lock pins", false, "lock", "pins", "-f", image.definition());
    }

    /** This is where the engine is compiled. */
    Step lockEngine(Settings.Image image) {
        return of("lock engine " + image.id(), true, "lock", "engine", "-f", image.definition());
    }

    Step build(String name, Settings.Image image, String version, Path disk) {
        return of(
                name + " " + image.id(),
                true,
                "build",
                "-f",
                image.definition(),
                "--engine",
                image.engine(),
                "--version",
                version,
                "--compression",
                CompressionLevel.BEST,
                "-o",
                disk.resolveSibling(""));
    }

    Step test(Settings.Image image, Path disk, Path logs) {
        return of("test " + image.id(), true, "test", disk, "-f", image.definition(), "-o", logs);
    }

    Step gate(Settings.Image image, Path reports) {
        return gate("gate " + image.id(), image, reports, List.of());
    }

    Step gateAgainstStable(Settings.Image image, Path reports) {
        return gate(
                "gate %s against stable".formatted(image.id()),
                image,
                reports,
                List.of("--against", workspace.stable(image)));
    }

    private Step gate(String name, Settings.Image image, Path reports, List<?> more) {
        return of(
                name,
                true,
                "gate",
                "--local",
                workspace.built(image),
                "-f",
                image.definition(),
                "--settings",
                settings.file(),
                "-o",
                reports,
                more);
    }

    /** Compiles a repository that is 1bit OS itself, so that the preflight finds a missing JDK or Maven. */
    Optional<Step> buildLauncher() {
        return launcher().map(_ -> of("build 1bit-os", false, "--version"));
    }

    /** A repository that is 1bit OS itself holds the overlays and the builder too, so its own launcher builds it. */
    private Optional<Path> launcher() {
        return Optional.of(workspace.checkout().resolve("1bit-os")).filter(Files::isRegularFile);
    }

    private Step of(String name, boolean heavy, Object... arguments) {
        return launcher()
                .map(launcher -> new Step(name, words(launcher, words(arguments)), workspace.checkout(), heavy))
                .orElseGet(() -> own(name, words(arguments), workspace.checkout(), heavy));
    }

    private Step own(String name, List<String> arguments, Path folder, boolean heavy) {
        return new Step(name, words(self, arguments), words(Places.launcher(), arguments), folder, heavy);
    }

    private static List<String> words(Object... parts) {
        return Stream.of(parts)
                .<Object>flatMap(part -> part instanceof List<?> list ? list.stream() : Stream.of(part))
                .map(Object::toString)
                .toList();
    }
}
