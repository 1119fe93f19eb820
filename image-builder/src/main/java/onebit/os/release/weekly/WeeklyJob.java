package onebit.os.release.weekly;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import onebit.os.base.AtomicFile;
import onebit.os.base.Cause;
import onebit.os.base.Difference;
import onebit.os.base.Io;
import onebit.os.base.Json;
import onebit.os.definition.Definition;
import onebit.os.definition.DefinitionFile;
import onebit.os.engine.Engine;
import onebit.os.engine.Registry;
import onebit.os.pins.BuildRecord;
import onebit.os.pins.LockFile;
import onebit.os.pins.PinName;
import onebit.os.pins.Pins;
import onebit.os.release.gate.GateReport;
import onebit.os.release.guard.Guard;
import onebit.os.release.guard.Step;

/** One run, from the clone to the pushed bump. It only decides: the guard's children do the work. */
final class WeeklyJob {

    private final Settings settings;
    private final Workspace workspace;
    private final Commands commands;
    private final Guard guard;
    private final Report report;
    private final RunProgress progress;
    private final Path logs;
    private final Clone clone;
    private final Map<Path, Pins> pinsBeforeBump = new HashMap<>();

    /** Ends the run. The report says why. */
    static final class StepFailed extends IOException {}

    WeeklyJob(Commands commands, Guard guard, Report report, RunProgress progress) {
        this.progress = progress;
        this.settings = commands.settings();
        this.workspace = commands.workspace();
        this.commands = commands;
        this.guard = guard;
        this.report = report;
        this.logs = Path.of(report.folder);
        this.clone = Clone.of(settings, workspace);
    }

    void preflight() throws IOException {
        Io.deleteTree(workspace.work());
        progress.enter(RunStage.CLONE);
        require(commands.inner(InnerStep.CLONE));
        progress.enter(RunStage.PREFLIGHT);
        require(commands.inner(InnerStep.PREFLIGHT));
        var launcher = commands.buildLauncher();
        if (launcher.isPresent()) {
            require(launcher.orElseThrow());
        }
        report.version = Files.readString(workspace.version());
    }

    void run() throws IOException {
        finishEarlierRun();
        preflight();
        bump();
        var ready = new ArrayList<String>();
        for (var image : settings.images()) {
            if (buildAndTest(image)) {
                ready.add(image.id());
            }
        }
        if (!ready.isEmpty() && report.dryRun) {
            report.notes.add(
                    "A real run would publish version %s of: %s.".formatted(report.version, String.join(", ", ready)));
        } else if (!ready.isEmpty()) {
            var pending = new Workspace.Pending(report.version, ready);
            AtomicFile.writeString(workspace.pending(), Json.pretty(pending));
            publish(pending);
        }
    }

    private void finishEarlierRun() throws IOException {
        if (!Files.exists(workspace.pending())) {
            return;
        }
        var pending = Json.read(workspace.pending(), Workspace.Pending.class, "the job's own record");
        try {
            publish(pending);
            report.notes.add(
                    "Finished publishing version %s, which an earlier run had tested.".formatted(pending.version()));
        } catch (StepFailed e) {
            if (cause().liesWithTheHost()) {
                throw e;
            }
            // Otherwise a release that can never go out would block all later ones.
            report.notes.add(
                    "Gave up version %s, which an earlier run had left unfinished.".formatted(pending.version()));
            report.failedStep = null;
            Files.delete(workspace.pending());
        }
    }

    private void bump() throws IOException {
        progress.enter(RunStage.BUMP);
        // Before any bump, so that the search for a culprit has commits to go back to.
        for (var image : settings.images()) {
            var definition = definition(image);
            if (hasPins(image)
                    && Pins.read(definition).unrecorded(pinsOf(image)).isPresent()) {
                require(commands.lockPins(image));
                clone.commitIfChanged(
                        List.of(Pins.fileOf(definition), Registry.fileOf(definition)), "Record the pins' commits");
            }
            pinsBeforeBump.put(Pins.fileOf(definition), Pins.read(definition));
        }
        var done = new HashSet<Object>();
        for (var image : settings.images()) {
            var definition = definition(image);
            if (settings.bumps().debian() && done.add(definition.lock())) {
                require(commands.bumpDebian(image));
            }
            if (settings.bumps().engine() && hasPins(image) && done.add(Pins.fileOf(definition))) {
                require(commands.bumpEngine(image));
            }
            lastGood(definition).changesTo(Pinned.now(definition)).stream()
                    .map(change -> new Difference(
                            (change.debian() ? "Debian's " : "") + change.name(), change.from(), change.to()))
                    .filter(done::add)
                    .forEach(report.pinsMoved::add);
        }
        progress.enter(RunStage.CHECK);
        for (var image : settings.images()) {
            require(commands.check(image, hasPins(image)));
        }
    }

    /** Returns whether there is a release to publish. */
    private boolean buildAndTest(Settings.Image image) throws IOException {
        var built = workspace.built(image);
        progress.enter(RunStage.BUILD, image);
        if (hasPins(image)) {
            requireOrSearch(commands.lockEngine(image), image, false);
            var definition = definition(image);
            clone.commitIfChanged(
                    List.of(definition.folder().resolve(BuildRecord.FILE), Registry.fileOf(definition)),
                    "Record what the engine's build used");
        }
        requireOrSearch(commands.build("build", image, report.version, built), image, false);
        progress.enter(RunStage.COMPARE, image);
        require(commands.inner(InnerStep.COMPARE, image));
        if (Files.exists(workspace.unchanged(image))) {
            report.notes.add("No release of %s: its inputs are those of version %s."
                    .formatted(image.id(), Files.readString(workspace.unchanged(image))));
            return false;
        }
        progress.enter(RunStage.SIGN, image);
        require(commands.inner(InnerStep.SIGN, image));
        progress.enter(RunStage.TEST, image);
        requireOrSearch(commands.test(image, built, logs.resolve(image.id())), image, true);
        testUpdates(image);
        gate(image);
        return true;
    }

    private void gate(Settings.Image image) throws IOException {
        progress.enter(RunStage.GATE, image);
        if (!guard.host().hasTheGpu()) {
            report.notes.add(
                    "The hardware gate did not run for %s: this host has no Strix Halo GPU.".formatted(image.id()));
        } else if (Settings.readGate(settings.file()).models().isEmpty()) {
            report.notes.add("The hardware gate did not run for %s: the settings name no model.".formatted(image.id()));
        } else {
            require(commands.gate(image, report.dryRun ? logs : GateReport.defaultFolder()));
            if (Files.exists(workspace.stable(image))) {
                require(commands.gateAgainstStable(image, logs.resolve(image.id())));
                report.notes.add(
                        "The comparison of %s with stable is in %s.".formatted(image.id(), logs.resolve(image.id())));
            }
        }
    }

    private void testUpdates(Settings.Image image) throws IOException {
        progress.enter(RunStage.UPDATES, image);
        // The successor's version is above this one, and below the next that the job can choose.
        require(commands.build("build the successor of", image, report.version + ".0", workspace.successor(image)));
        try {
            require(commands.inner(InnerStep.UPDATES, image));
        } finally {
            var serial = workspace.of(image, InnerStep.UPDATE_LOG);
            if (Files.exists(serial)) {
                Files.copy(serial, logs.resolve(image.id()).resolve(InnerStep.UPDATE_LOG));
            }
        }
        Io.deleteTree(workspace.successor(image).resolveSibling(""));
    }

    /** Each step here is safe to repeat. */
    private void publish(Workspace.Pending pending) throws IOException {
        var images = settings.images().stream()
                .filter(image -> pending.images().contains(image.id()))
                .toList();
        progress.enter(RunStage.PUBLISH);
        for (var image : images) {
            require(commands.inner(InnerStep.PUBLISH, image));
            report.published.add(image.id() + " " + pending.version());
        }
        progress.enter(RunStage.PUSH);
        if (!images.isEmpty()) {
            require(commands.inner(InnerStep.PUSH));
        }
        progress.enter(RunStage.PRUNE);
        for (var image : images) {
            require(commands.inner(InnerStep.PRUNE, image));
        }
        Files.delete(workspace.pending());
    }

    private void requireOrSearch(Step step, Settings.Image image, boolean withTest) throws IOException {
        try {
            require(step);
        } catch (StepFailed e) {
            var definition = definition(image);
            var good = lastGood(definition);
            var bad = Pinned.now(definition);
            if (!cause().liesWithTheHost()
                    && !good.changesTo(bad).isEmpty()
                    && settings.culpritBudget().isPositive()) {
                var steps = new BisectStep(commands, guard, image, definition, withTest, logs);
                try {
                    report.culprit = Culprit.search(good, bad, steps::run);
                } finally {
                    clone.restore();
                }
            }
            throw e;
        }
    }

    private void require(Step step) throws IOException {
        var log = logs.resolve(
                "%02d-%s.log".formatted(report.steps.size() + 1, step.name().replace(' ', '-')));
        progress.starts(step, log);
        var outcome = guard.run(step, log);
        progress.ended(outcome);
        report.steps.add(outcome);
        outcome.remarks().forEach(remark -> report.notes.add(step.name() + ": " + remark));
        if (!outcome.passed()) {
            report.failedStep = outcome;
            throw new StepFailed();
        }
    }

    private Cause cause() {
        return requireNonNull(report.failedStep).failures().getLast().cause();
    }

    private boolean hasPins(Settings.Image image) {
        return !pinsOf(image).isEmpty();
    }

    private List<PinName> pinsOf(Settings.Image image) {
        return Engine.of(image.engine()).pins(definition(image));
    }

    private Definition definition(Settings.Image image) {
        return DefinitionFile.read(workspace.definition(image));
    }

    /** The last good pins are the branch's, since a bump is pushed there only after a release. */
    private Pinned lastGood(Definition definition) throws IOException {
        var lock = workspace.work().resolve("last-good.lock");
        AtomicFile.writeString(lock, clone.textUpstream(definition.lock()));
        return new Pinned(LockFile.read(lock), requireNonNull(pinsBeforeBump.get(Pins.fileOf(definition))));
    }
}
