package onebit.os.release;

import java.io.IOException;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Map;
import java.util.TreeMap;
import onebit.os.format.Versions;
import onebit.os.image.ReleaseName;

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
        var configuration = new freemarker.template.Configuration(freemarker.template.Configuration.VERSION_2_3_34);
        configuration.setClassForTemplateLoading(IndexPage.class, "");
        configuration.setDefaultEncoding("UTF-8");
        var page = new StringWriter();
        try {
            configuration.getTemplate("index.ftlh").process(Map.of("releases", releases), page);
        } catch (freemarker.template.TemplateException e) {
            throw new IllegalStateException(e);
        }
        return page.toString();
    }
}
