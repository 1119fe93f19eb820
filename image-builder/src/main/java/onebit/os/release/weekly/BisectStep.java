package onebit.os.release.weekly;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import onebit.os.base.Cause;
import onebit.os.definition.Definition;
import onebit.os.engine.Engine;
import onebit.os.image.ImageBuilder;
import onebit.os.release.guard.Guard;
import onebit.os.release.guard.Step;

/** Builds an image with other pins, and tests it if a test is what failed. All bisect steps share one time budget. */
final class BisectStep {
    private final Commands commands;
    private final Guard guard;
    private final Settings.Image image;
    private final Definition definition;
    private final boolean withTest;
    private final Path logs;
    private Duration left;
    private int count;

    BisectStep(
            Commands commands, Guard guard, Settings.Image image, Definition definition, boolean withTest, Path logs) {
        this.commands = commands;
        this.guard = guard;
        this.image = image;
        this.definition = definition;
        this.withTest = withTest;
        this.logs = logs;
        this.left = commands.settings().culpritBudget();
    }

    Culprit.Result run(Pinned pins) throws IOException {
        pins.writeTo(definition);
        var folder = Files.createDirectories(logs.resolve("bisect-" + ++count));
        var disk = commands.workspace().of(image, "bisect").resolve(ImageBuilder.IMAGE_NAME);
        Files.deleteIfExists(disk);
        var result = Engine.of(image.engine()).pins(definition).isEmpty()
                ? Culprit.Result.PASSES
                : attempt(commands.lockEngine(image), folder.resolve("lock.log"));
        if (result == Culprit.Result.PASSES) {
            result = attempt(commands.build("bisect", image, "0", disk), folder.resolve("build.log"));
        }
        return withTest && result == Culprit.Result.PASSES
                ? attempt(commands.test(image, disk, folder), folder.resolve("test.log"))
                : result;
    }

    private Culprit.Result attempt(Step step, Path log) throws IOException {
        if (!left.isPositive()) {
            return Culprit.Result.UNDECIDED;
        }
        boolean cutShort = left.compareTo(guard.limits().time()) < 0;
        var outcome = (cutShort ? guard.withTime(left) : guard).run(step, log);
        left = left.minusSeconds(outcome.seconds());
        if (outcome.passed()) {
            return Culprit.Result.PASSES;
        }
        var cause = outcome.failures().getLast().cause();
        return cause.liesWithTheHost() || (cutShort && cause == Cause.TIME_OUT)
                ? Culprit.Result.UNDECIDED
                : Culprit.Result.FAILS;
    }
}
