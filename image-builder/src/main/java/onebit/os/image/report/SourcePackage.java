package onebit.os.image.report;

import java.io.IOException;
import java.util.HashMap;
import java.util.SortedMap;
import java.util.TreeMap;
import onebit.os.channel.Manifest;
import onebit.os.debian.Stanza;
import onebit.os.tree.Content;
import onebit.os.tree.Tree;
import org.apache.commons.lang3.StringUtils;

/** What a Debian package was built from. Changelogs and security advisories go by this. */
public record SourcePackage(String name, String version) {
    public static final String DPKG = "/usr/lib/sysimage/dpkg";

    /** dpkg's list of what is installed in a root. */
    static Content statusIn(Tree root) {
        return root.find(DPKG + "/status").orElse(Content.of(""));
    }

    /** For each package of an image, by its name. */
    public static SortedMap<String, SourcePackage> of(Manifest manifest, Tree root) throws IOException {
        var fields = new HashMap<String, String>();
        Stanza.all(statusIn(root).text()).forEach(stanza -> fields.put(stanza.get("Package"), stanza.get("Source")));
        var sources = new TreeMap<String, SourcePackage>();
        for (var one : manifest.packages()) {
            // The Java runtime is cut from its package, so dpkg does not know of it.
            var words = StringUtils.split(
                    fields.getOrDefault(one.name(), one.name().replaceFirst("-jre-headless$", "")), " ()");
            sources.put(
                    one.name(),
                    new SourcePackage(
                            words.length > 0 ? words[0] : one.name(),
                            words.length > 1 ? words[1] : one.version().replaceFirst("\\+b\\d+$", "")));
        }
        return sources;
    }
}
