package onebit.os.release.weekly;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import onebit.os.bump.Bump;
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
        return new Step(step.toString(), words(self, "weekly", options, "--step", step), settings.state(), false);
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
                "-o",
                disk.resolveSibling(""));
    }

    Step test(Settings.Image image, Path disk, Path logs) {
        return of("test " + image.id(), true, "test", disk, "-f", image.definition(), "-o", logs);
    }

    Step gate(Settings.Image image, Path reports) {
        return of(
                "gate " + image.id(),
                true,
                "gate",
                "--local",
                workspace.built(image),
                "-f",
                image.definition(),
                "--settings",
                settings.file(),
                "-o",
                reports);
    }

    /** A repository that is 1bit OS itself holds the overlays and the builder too, so its own launcher builds it. */
    private Step of(String name, boolean heavy, Object... arguments) {
        var launcher = workspace.checkout().resolve("1bit-os");
        var program = Files.isRegularFile(launcher) ? List.of(launcher.toString()) : self;
        return new Step(name, words(program, words(arguments)), workspace.checkout(), heavy);
    }

    private static List<String> words(Object... parts) {
        return Stream.of(parts)
                .<Object>flatMap(part -> part instanceof List<?> list ? list.stream() : Stream.of(part))
                .map(Object::toString)
                .toList();
    }
}
