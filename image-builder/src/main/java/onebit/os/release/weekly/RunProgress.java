package onebit.os.release.weekly;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import onebit.os.base.AtomicFile;
import onebit.os.base.BadInput;
import onebit.os.base.Json;
import onebit.os.base.Progress;
import onebit.os.base.Sha256;
import onebit.os.release.guard.Outcome;
import onebit.os.release.guard.Step;
import org.apache.commons.lang3.time.DurationFormatUtils;

/** Shows where a run is: on a terminal, and in a file for `weekly --status`. */
final class RunProgress implements Closeable {
    private final List<Position> stages = new ArrayList<>();
    private final Path file;
    private final Instant started = Instant.now();
    private final boolean onTerminal = Progress.onTerminal();
    private int stage = 1;

    private record Position(RunStage stage, Optional<String> image) {}

    /** {@code process} identifies the process, since the pid of a killed run may have been reused. */
    record UnderWay(long pid, String process, String started, int stage, int stages, String step, String stepStarted) {
        String inWords() {
            return "step %d of %d, '%s', for %s; the run began %s"
                    .formatted(stage, stages, step, since(Instant.parse(stepStarted)), started);
        }
    }

    RunProgress(Settings settings, Weekly.Mode mode) {
        file = fileOf(settings);
        add(EnumSet.of(RunStage.CLONE, RunStage.PREFLIGHT), Optional.empty());
        if (mode != Weekly.Mode.PREFLIGHT) {
            add(EnumSet.of(RunStage.BUMP, RunStage.CHECK), Optional.empty());
            settings.images()
                    .forEach(image -> add(EnumSet.range(RunStage.BUILD, RunStage.GATE), Optional.of(image.id())));
        }
        if (mode == Weekly.Mode.RELEASE) {
            add(EnumSet.range(RunStage.PUBLISH, RunStage.PRUNE), Optional.empty());
        }
    }

    private void add(Set<RunStage> more, Optional<String> image) {
        more.forEach(one -> stages.add(new Position(one, image)));
    }

    static Optional<UnderWay> read(Settings settings) {
        try {
            return Optional.of(Json.read(fileOf(settings), UnderWay.class, "the job's progress"))
                    .filter(run -> ProcessHandle.of(run.pid())
                            .map(RunProgress::identity)
                            .equals(Optional.of(run.process())));
        } catch (BadInput _) {
            // No run has left one, or one has just ended.
            return Optional.empty();
        }
    }

    /** The steps that follow belong to this stage. */
    void enter(RunStage next) {
        stage = stages.indexOf(new Position(next, Optional.empty())) + 1;
    }

    void enter(RunStage next, Settings.Image image) {
        stage = stages.indexOf(new Position(next, Optional.of(image.id()))) + 1;
    }

    void starts(Step step, Path log) {
        if (onTerminal) {
            Progress.step("[%d/%d] %s  %s (%s)".formatted(stage, stages.size(), since(started), step.name(), log));
        }
        var self = ProcessHandle.current();
        var run = new UnderWay(
                self.pid(),
                identity(self),
                started.truncatedTo(ChronoUnit.SECONDS).toString(),
                stage,
                stages.size(),
                step.name(),
                Instant.now().toString());
        try {
            AtomicFile.writeString(file, Json.pretty(run));
        } catch (IOException _) {
            // A full disk is for the step to report.
        }
    }

    void ended(Outcome outcome) {
        if (onTerminal) {
            Progress.step("[%d/%d] %s  %s %s, in %d s"
                    .formatted(
                            stage,
                            stages.size(),
                            since(started),
                            outcome.step(),
                            outcome.inWords(),
                            outcome.seconds()));
        }
    }

    @Override
    public void close() throws IOException {
        Files.deleteIfExists(file);
    }

    /** A hash of the command line. Java's start time is unsuitable, since it moves when the clock is set. */
    private static String identity(ProcessHandle process) {
        return Sha256.of(process.info().commandLine().orElse("").getBytes(UTF_8))
                .hex();
    }

    private static String since(Instant time) {
        return DurationFormatUtils.formatDuration(
                Math.max(0, Duration.between(time, Instant.now()).toMillis()), "H:mm:ss");
    }

    private static Path fileOf(Settings settings) {
        return settings.state().resolve("progress.json");
    }
}
