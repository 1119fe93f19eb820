package onebit.os.release.notes;

import static java.util.stream.Collectors.joining;

import java.time.LocalDate;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import onebit.os.base.Markdown;
import onebit.os.bump.BumpReport;
import onebit.os.debian.Changelog;
import onebit.os.image.DiskImage;
import org.apache.commons.lang3.StringUtils;

/** A release's notes, in Markdown. */
final class NotesText {
    private static final int MAX_FILES = 100;
    private static final int MAX_CVES = 100;

    private NotesText() {}

    static String of(DiskImage image, LocalDate date, List<Changes> all) {
        var manifest = image.manifest();
        return "# %s %s (%s)\n\nReleased %s. Kernel %s. Root hash `%s`.\n"
                        .formatted(
                                manifest.name(),
                                manifest.version(),
                                manifest.engine(),
                                date,
                                manifest.kernel(),
                                image.rootHash())
                + (all.isEmpty() ? "\nThere is no earlier release to compare it with.\n" : "")
                + all.stream().map(NotesText::of).collect(joining());
    }

    static String of(Changes changes) {
        var moves = Stream.concat(
                        changes.settings().stream(), changes.pins().stream().map(Changes.Pin::move))
                .map(move -> List.of(
                        move.name(),
                        Markdown.code(BumpReport.shortened(move.from())),
                        Markdown.code(BumpReport.shortened(move.to()))))
                .toList();
        return "\n## Since %s\n\n%s.\n".formatted(changes.since(), StringUtils.capitalize(changes.summary()))
                + section(
                        "Pins and kernel",
                        moves.isEmpty() ? "" : Markdown.table(List.of("what", "from", "to"), moves.stream()))
                + changes.pins().stream()
                        .map(pin -> section("Commits of " + pin.move().name(), of(pin.history())))
                        .collect(joining())
                + section("Debian source packages", packages(changes.sources()))
                + section("Commits of the project", of(changes.project()))
                + section(
                        changes.sources().isEmpty() ? "Files" : "Files, beside those of the packages above",
                        Markdown.list(
                                changes.files().stream()
                                        .map(file -> Markdown.code(file.path()) + ": " + file.change())
                                        .toList(),
                                MAX_FILES));
    }

    private static String packages(List<Changes.Source> sources) {
        var rows = sources.stream()
                .sorted(Comparator.comparing((Changes.Source source) -> !source.isUrgent())
                        .thenComparing(source -> source.cves().isEmpty()))
                .map(source -> List.of(
                        source.move().name(),
                        Markdown.code(source.move().from()),
                        Markdown.code(source.move().to()),
                        source.changelog().map(Changelog::urgency).orElse(source.isUpdate() ? "no changelog" : ""),
                        source.cves().reversed().stream().limit(MAX_CVES).collect(joining(" "))
                                + (source.cves().size() > MAX_CVES
                                        ? " and %d more".formatted(source.cves().size() - MAX_CVES)
                                        : "")));
        return sources.isEmpty()
                ? ""
                : Markdown.table(List.of("package", "from", "to", "urgency", "CVEs in its changelog"), rows);
    }

    private static String of(Changes.History history) {
        return (history.remark().isEmpty() ? "" : history.remark() + "\n") + BumpReport.listOf(history.commits());
    }

    private static String section(String title, String body) {
        return body.isEmpty() ? "" : "\n### %s\n\n%s".formatted(title, body);
    }
}
