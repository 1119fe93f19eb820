package onebit.os.release.weekly;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.stream.Stream;
import onebit.os.base.AtomicFile;
import onebit.os.base.Failure;
import onebit.os.base.Io;
import onebit.os.base.IoErrors;
import onebit.os.base.Json;
import onebit.os.base.OutputFolder;
import onebit.os.base.Places;
import onebit.os.base.Progress;
import onebit.os.base.Sha256;
import onebit.os.base.TryLater;
import onebit.os.release.guard.Guard;
import onebit.os.release.guard.Host;
import org.apache.commons.io.IOUtils;

/**
 * Wraps a run with its lock, its report and its notifications.
 *
 * @param self starts the program that is running
 * @param options the options that chose the settings, which child processes also get
 */
public record Weekly(Settings settings, List<String> self, List<String> options, Host host) {
    private static final int REPORTS_KEPT = 60;

    public enum Mode {
        RELEASE,
        DRY_RUN,
        PREFLIGHT
    }

    public Report run(Mode mode) throws IOException {
        OutputFolder.requireWritable(settings.state());
        try (var file = FileChannel.open(
                        settings.state().resolve("lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
                var lock = file.tryLock()) {
            if (lock == null) {
                throw new TryLater("another run is under way in " + settings.state(), "wait for it; it was left alone");
            }
            return runAlone(mode);
        }
    }

    private Report runAlone(Mode mode) throws IOException {
        boolean dry = mode != Mode.RELEASE;
        var guard = new Guard(
                settings.limits(),
                host,
                settings.secrets(),
                Sha256.of(settings.state().toRealPath().toString().getBytes(UTF_8))
                        .hex(),
                List.of(settings.state(), Places.cache()));
        guard.endAll();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> IOUtils.closeQuietly(guard::endAll)));
        var report = new Report(dry, newReportFolder());
        var all = Stream.concat(options.stream(), dry ? Stream.of("--dry-run") : Stream.empty())
                .toList();
        try (var progress = new RunProgress(settings, mode)) {
            var job = new WeeklyJob(
                    new Commands(settings, Workspace.of(settings, dry), self, all), guard, report, progress);
            if (mode == Mode.PREFLIGHT) {
                job.preflight();
            } else {
                job.run();
            }
        } catch (WeeklyJob.StepFailed _) {
            // It is in the report.
        } catch (IOException | RuntimeException e) {
            report.error = guard.secrets()
                    .hide(
                            e instanceof Failure || e instanceof IOException
                                    ? String.valueOf(e.getMessage())
                                    : e.toString());
        }
        conclude(report);
        return report;
    }

    private void conclude(Report report) throws IOException {
        var before = Status.read(settings);
        report.lastRelease = before.after(report).releaseInWords();
        if (!report.dryRun) {
            Notifier.tell(settings, report).ifPresent(fault -> {
                report.notes.add(fault);
                Progress.step(fault);
            });
        }
        try {
            if (!report.dryRun) {
                before.after(report).save(settings);
            }
            AtomicFile.writeString(Path.of(report.folder, "report.md"), report.markdown());
            AtomicFile.writeString(Path.of(report.folder, "report.json"), Json.pretty(report));
        } catch (IOException e) {
            // On a full disk, the summary for the mail is all that is left.
            Progress.step("The report could not be saved: " + IoErrors.reason(e));
        }
    }

    private Path newReportFolder() throws IOException {
        var reports = Files.createDirectories(settings.state().resolve("reports"));
        for (var old : Io.list(reports).reversed().stream().skip(REPORTS_KEPT).toList()) {
            Io.deleteTree(old);
        }
        return Files.createDirectory(reports.resolve(
                DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HHmmss.SSS").format(LocalDateTime.now(ZoneOffset.UTC))));
    }
}
