package onebit.os.channel;

import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import onebit.os.crypto.Checksums;
import org.apache.commons.lang3.StringUtils;

/** How the files of a release are named: NAME_ENGINE_VERSION and an ending. */
public record ReleaseName(String name, String engine, String version) {
    public static final String DISK = "raw.zst";

    public static final String MANIFEST = "manifest.json";
    public static final String NOTES = "notes.md";
    public static final String SUMMARY = "summary.json";
    public static final String SBOM = "cdx.json";

    /** What an update needs, in the order of installing. */
    public static final List<String> PARTS = List.of("verity", "root", "efi");

    public static final Comparator<ReleaseName> NEWEST_FIRST =
            Comparator.comparing(ReleaseName::version, Versions.ORDER.reversed());

    public static ReleaseName of(Manifest manifest) {
        return new ReleaseName(manifest.name(), manifest.engine(), manifest.version());
    }

    /** The release whose files these are. */
    public static Optional<ReleaseName> in(Checksums sums) {
        return sums.ending(".root").stream()
                .flatMap(file -> parse(StringUtils.substringBeforeLast(file, ".")).stream())
                .findFirst();
    }

    public static Optional<ReleaseName> parse(String text) {
        return Optional.of(StringUtils.split(text, '_'))
                .filter(words -> words.length == 3)
                .map(words -> new ReleaseName(words[0], words[1], words[2]));
    }

    /** Whether a box that runs one could update to the other. */
    public boolean isSameImage(ReleaseName other) {
        return name.equals(other.name) && engine.equals(other.engine);
    }

    public ReleaseName withVersion(String other) {
        return new ReleaseName(name, engine, other);
    }

    public String file(String ending) {
        return this + "." + ending;
    }

    public String patch(String part, String fromVersion) {
        return file(part + ".from-" + fromVersion + ".zst");
    }

    public String channelFile(String channel) {
        return name + "_" + engine + "." + channel;
    }

    /** The channel's name, if {@code fileName} is one of this image's channel files. */
    public Optional<String> channelIn(String fileName) {
        return Optional.of(StringUtils.substringAfterLast(fileName, '.'))
                .filter(channel -> channel.matches(Channel.NAME_FORM)
                        && channelFile(channel).equals(fileName));
    }

    @Override
    public String toString() {
        return name + "_" + engine + "_" + version;
    }
}
