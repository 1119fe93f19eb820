package onebit.os.release;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import onebit.os.base.Malformed;
import onebit.os.channel.Channel;
import onebit.os.channel.ReleaseName;
import onebit.os.channel.ReleaseSummary;
import onebit.os.crypto.Checksums;
import onebit.os.format.Pages;
import org.apache.commons.lang3.StringUtils;

/** The static page of a folder of releases. */
final class IndexPage {
    static final String NAME = "index.html";

    private IndexPage() {}

    static String of(Site site) throws IOException {
        var releases = new ArrayList<Map<String, Object>>();
        var byImage = new HashMap<ReleaseName, List<Channel>>();
        for (var release :
                site.releases().stream().sorted(ReleaseName.NEWEST_FIRST).toList()) {
            var image = release.withVersion("");
            if (!byImage.containsKey(image)) {
                byImage.put(image, site.channels(image));
            }
            var waivers = new TreeMap<String, String>();
            var withdrawn = new ArrayList<String>();
            for (var channel : byImage.getOrDefault(image, List.of())) {
                if (channel.release().equals(release)) {
                    waivers.put(channel.channel(), channel.waiver());
                } else if (channel.withdrawn().contains(release.version())) {
                    withdrawn.add(channel.channel());
                }
            }
            var summary = summaryOf(site, release);
            releases.add(Map.of(
                    "id", release.toString(),
                    "date", StringUtils.substringBefore(summary.date(), 'T'),
                    "changes",
                            summary.changes().stream()
                                    .map(ReleaseSummary.Since::inWords)
                                    .toList(),
                    "channels", waivers,
                    "withdrawn", withdrawn));
        }
        return Pages.render(IndexPage.class, "index.ftlh", Map.of("releases", releases));
    }

    /** A release may have no summary, or a damaged one. */
    private static ReleaseSummary summaryOf(Site site, ReleaseName release) throws IOException {
        try {
            return ReleaseSummary.parse(site.read(release, release.file(ReleaseName.SUMMARY)));
        } catch (NoSuchFileException | Malformed _) {
            var written = Files.getLastModifiedTime(site.folderOf(release).resolve(Checksums.NAME));
            return new ReleaseSummary(written.toString(), "", List.of());
        }
    }
}
