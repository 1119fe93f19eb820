package onebit.os.debian;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.zip.GZIPInputStream;

/** What a source package's changelog says of the versions after a given one. */
public record Changelog(String urgency, SortedSet<String> cves) {
    /** From the least to the most urgent. */
    private static final List<String> URGENCIES = List.of("", "low", "medium", "high", "critical", "emergency");

    private static final Pattern HEADING =
            Pattern.compile("\\w[\\w+.-]* \\(([^()\\s]+)\\) [^;]*;.*?(?i:urgency)=(\\w+).*");
    private static final Pattern CVE = Pattern.compile("CVE-\\d{4}-\\d{4,}");

    public boolean isUrgent() {
        return URGENCIES.indexOf(urgency) >= URGENCIES.indexOf("high");
    }

    /** Empty for a package that has no changelog of its own, as when its documents are a link to a sibling's. */
    public static Optional<Changelog> of(Deb deb, String name, String since) throws IOException {
        var folder = "/usr/share/doc/" + name + "/";
        // A Debian-native package has only changelog.gz.
        var file = deb.files()
                .find(folder + "changelog.Debian.gz")
                .or(() -> deb.files().find(folder + "changelog.gz"));
        if (file.isEmpty()) {
            return Optional.empty();
        }
        try (var lines = new BufferedReader(
                new InputStreamReader(new GZIPInputStream(file.orElseThrow().open()), UTF_8))) {
            return read(lines, since);
        }
    }

    private static Optional<Changelog> read(BufferedReader lines, String since) throws IOException {
        var urgency = "";
        var cves = new TreeSet<String>();
        boolean isChangelog = false;
        for (String line; (line = lines.readLine()) != null; ) {
            var heading = HEADING.matcher(line);
            if (heading.matches()) {
                isChangelog = true;
                if (DebianVersions.ORDER.compare(heading.group(1), since) <= 0) {
                    break;
                }
                var own = heading.group(2).toLowerCase(Locale.ROOT);
                urgency = URGENCIES.indexOf(own) > URGENCIES.indexOf(urgency) ? own : urgency;
            }
            CVE.matcher(line).results().map(MatchResult::group).forEach(cves::add);
        }
        return isChangelog ? Optional.of(new Changelog(urgency, cves)) : Optional.empty();
    }
}
