package onebit.os.release.weekly;

import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import onebit.os.base.Difference;
import onebit.os.base.Markdown;
import onebit.os.base.Text;
import onebit.os.pins.Holds;
import onebit.os.release.guard.Outcome;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** What one run did. The job fills it in as it goes. */
public final class Report {
    public final String started = Instant.now().truncatedTo(ChronoUnit.SECONDS).toString();
    public final boolean dryRun;
    public final String folder;
    public final List<Outcome> steps = new ArrayList<>();
    public final List<Difference> pinsMoved = new ArrayList<>();
    public final List<String> notes = new ArrayList<>();
    public final List<String> published = new ArrayList<>();
    public String version = "";
    public String lastRelease = "";
    public @Nullable Outcome failedStep;
    /** A fault of the job itself, outside any step. */
    public String error = "";

    public @Nullable Culprit culprit;

    Report(boolean dryRun, Path folder) {
        this.dryRun = dryRun;
        this.folder = folder.toString();
    }

    @com.fasterxml.jackson.annotation.JsonProperty
    public boolean passed() {
        return failedStep == null && error.isEmpty();
    }

    /** The JSON key is "text", which chat services look for in a webhook's body. */
    @com.fasterxml.jackson.annotation.JsonProperty("text")
    public String summary() {
        var lines = new ArrayList<>(List.of(headline()));
        if (failedStep != null) {
            lines.add("  "
                    + StringUtils.abbreviate(failedStep.failures().getLast().evidence(), 300));
        }
        if (culprit != null) {
            lines.add(culprit.finding());
            if (!culprit.hold().isEmpty()) {
                lines.add("Add to %s:%s"
                        .formatted(
                                Holds.FILE,
                                Text.quote(culprit.hold().lines().limit(30).toList())));
            }
        }
        lines.addAll(List.of(lastRelease, "Report: " + Path.of(folder, "report.md")));
        return String.join("\n", lines);
    }

    private String headline() {
        if (failedStep != null) {
            return "the weekly job failed at '%s': %s"
                    .formatted(
                            failedStep.step(), failedStep.failures().getLast().cause());
        }
        if (!error.isEmpty()) {
            return "the weekly job failed: " + error;
        }
        return dryRun
                ? "the dry run passed"
                : published.isEmpty() ? "no release" : "released " + String.join(", ", published);
    }

    String markdown() {
        var text = new StringBuilder(
                "# %s\n\nStarted %s. %s\n".formatted(StringUtils.capitalize(headline()), started, lastRelease));
        notes.forEach(note -> text.append('\n').append(note).append('\n'));
        if (failedStep != null) {
            var why = failedStep.failures().getLast();
            text.append(
                    "\n## The failure\n\nExit status %d. The evidence:\n%s\n\nFrom the log, `%s`:\n%s\n\nTo reproduce it:\n%s\n"
                            .formatted(
                                    failedStep.status(),
                                    Text.quote(List.of(why.evidence())),
                                    failedStep.log(),
                                    Text.quote(why.lines()),
                                    Text.quote(List.of(failedStep.reproduce()))));
        }
        if (culprit != null) {
            text.append("\n## The search for the culprit\n\n%s (%s)\n%s\n"
                    .formatted(
                            culprit.finding(),
                            Text.count(culprit.steps(), "bisect step"),
                            Text.quote(culprit.hold().lines().toList())));
        }
        text.append("\n## Steps\n\n")
                .append(Markdown.table(
                        List.of("step", "result", "seconds", "waited"),
                        steps.stream()
                                .map(one -> List.of(
                                        one.step(),
                                        one.inWords(),
                                        Long.toString(one.seconds()),
                                        Long.toString(one.waitedSeconds())))));
        text.append("\n## Pins that moved\n\n")
                .append(
                        pinsMoved.isEmpty()
                                ? "None.\n"
                                : Markdown.table(
                                        List.of("pin", "from", "to"),
                                        pinsMoved.stream().map(one -> List.of(one.name(), one.from(), one.to()))));
        return text.toString();
    }
}
