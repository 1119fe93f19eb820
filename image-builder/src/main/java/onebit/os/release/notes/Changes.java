package onebit.os.release.notes;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import onebit.os.base.Difference;
import onebit.os.base.Text;
import onebit.os.debian.Changelog;
import onebit.os.image.report.ImageDiff;
import onebit.os.pins.GitSource;

/**
 * How a release differs from an earlier one.
 *
 * @param settings the Linux kernel's version and command line, and the like
 * @param files the changed files that no changed package accounts for
 */
record Changes(
        String since,
        List<Difference> settings,
        List<Pin> pins,
        History project,
        List<Source> sources,
        List<ImageDiff.FileChange> files) {
    /** {@code remark} says what is missing from {@code commits}, and why. */
    record History(List<GitSource.Commit> commits, String remark) {
        static final History NONE = new History(List.of(), "");

        static History unknown(String why) {
            return new History(List.of(), why);
        }
    }

    record Pin(Difference move, History history) {}

    /** A source package whose binary packages in the image differ. {@code changelog} is empty if none could be read. */
    record Source(Difference move, Optional<Changelog> changelog) {
        boolean isUpdate() {
            return !move.from().isEmpty() && !move.to().isEmpty();
        }

        List<String> cves() {
            return changelog.stream().flatMap(log -> log.cves().stream()).toList();
        }

        boolean isUrgent() {
            return changelog.filter(Changelog::isUrgent).isPresent();
        }
    }

    /** One line, with what calls for action first. */
    String summary() {
        var parts = new ArrayList<String>();
        int cves = (int) sources.stream()
                .flatMap(source -> source.cves().stream())
                .distinct()
                .count();
        if (cves > 0) {
            parts.add("%s named for %s"
                    .formatted(
                            Text.count(cves, "CVE"),
                            names(source -> !source.cves().isEmpty())));
        }
        if (sources.stream().anyMatch(Source::isUrgent)) {
            parts.add("high urgency for " + names(Source::isUrgent));
        }
        settings.forEach(setting -> parts.add("another " + setting.name()));
        pins.forEach(pin -> parts.add("a new " + pin.move().name()
                + (pin.history().commits().isEmpty()
                        ? ""
                        : " (%s)".formatted(Text.count(pin.history().commits().size(), "commit")))));
        addCount(parts, sources, "Debian source package");
        addCount(parts, project.commits(), "project commit");
        addCount(parts, files, "changed file");
        return parts.isEmpty() ? "no pin, package or file changed" : String.join("; ", parts);
    }

    private String names(Predicate<Source> wanted) {
        var names = sources.stream()
                .filter(wanted)
                .map(source -> source.move().name())
                .toList();
        return names.stream().limit(5).collect(joining(", "))
                + (names.size() > 5 ? " and %d more".formatted(names.size() - 5) : "");
    }

    private static void addCount(List<String> parts, List<?> items, String noun) {
        if (!items.isEmpty()) {
            parts.add(Text.count(items.size(), noun));
        }
    }
}
