package onebit.os.release;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Map;
import java.util.TreeMap;
import onebit.os.channel.Channel;
import onebit.os.channel.ReleaseName;
import onebit.os.channel.Versions;
import onebit.os.format.Pages;

/** The static page of a folder of releases. */
final class IndexPage {
    static final String NAME = "index.html";

    private IndexPage() {}

    static String of(Site site) throws IOException {
        var releases = new ArrayList<Map<String, Object>>();
        var newestFirst = Comparator.comparing(ReleaseName::version, Versions.ORDER.reversed());
        for (var release : site.releases().stream().sorted(newestFirst).toList()) {
            var channels = new TreeMap<String, String>();
            for (var name : Channel.NAMES) {
                site.channel(release, name)
                        .filter(channel -> channel.release().equals(release))
                        .ifPresent(channel -> channels.put(name, channel.waiver()));
            }
            releases.add(Map.of("id", release.toString(), "channels", channels));
        }
        return Pages.render(IndexPage.class, "index.ftlh", Map.of("releases", releases));
    }
}
