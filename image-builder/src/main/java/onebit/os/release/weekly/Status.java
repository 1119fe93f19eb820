package onebit.os.release.weekly;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import onebit.os.base.AtomicFile;
import onebit.os.base.Failed;
import onebit.os.base.Json;
import onebit.os.base.Text;
import org.apache.commons.lang3.StringUtils;
import tools.jackson.databind.node.ObjectNode;

/** What the job remembers of its runs, except for dry runs. Times are in ISO 8601, and empty for "never". */
public record Status(String lastGoodRun, String lastRelease, String lastReleaseTime, String lastRun) {
    private static final Duration OVERDUE = Duration.ofDays(8);

    public static Status read(Settings settings) throws IOException {
        return Files.exists(file(settings))
                ? Json.read(file(settings), Status.class, "the job's status")
                : new Status("", "", "", "");
    }

    Status after(Report report) {
        var now = Instant.now().truncatedTo(ChronoUnit.SECONDS).toString();
        boolean released = !report.published.isEmpty();
        return new Status(
                report.passed() ? now : lastGoodRun,
                released ? report.published.getLast() : lastRelease,
                released ? now : lastReleaseTime,
                report.summary());
    }

    void save(Settings settings) throws IOException {
        AtomicFile.writeString(file(settings), Json.pretty(this));
    }

    /** With the run that is under way, if there is one. */
    public ObjectNode asJson(Settings settings) {
        ObjectNode json = Json.MAPPER.valueToTree(this);
        RunProgress.read(settings)
                .ifPresent(run -> json.set(
                        "underWay", Json.MAPPER.<ObjectNode>valueToTree(run).remove(List.of("pid", "process"))));
        return json;
    }

    public void requireRecent() {
        if (lastGoodRun.isEmpty() || age(lastGoodRun).compareTo(OVERDUE) > 0) {
            throw new Failed(
                    lastGoodRun.isEmpty()
                            ? "the weekly job has had no good run"
                            : "the last good run was over eight days ago, on " + lastGoodRun,
                    "read the last report; if there is none, check `crontab -l` and that cron runs");
        }
    }

    String releaseInWords() {
        return lastRelease.isEmpty()
                ? "This job has released nothing yet."
                : "The last release, %s, is %s old."
                        .formatted(
                                lastRelease,
                                Text.count((int) age(lastReleaseTime).toDays(), "day"));
    }

    public String inWords(Settings settings) {
        return RunProgress.read(settings)
                        .map(run -> "Under way: " + run.inWords() + "\n")
                        .orElse("")
                + "Last good run: %s\n%s\nLast run: %s\n"
                        .formatted(
                                StringUtils.defaultIfEmpty(lastGoodRun, "none"),
                                releaseInWords(),
                                StringUtils.defaultIfEmpty(lastRun, "none").replace("\n", "\n  "));
    }

    private static Duration age(String time) {
        return Duration.between(Instant.parse(time), Instant.now());
    }

    private static Path file(Settings settings) {
        return settings.state().resolve("status.json");
    }
}
