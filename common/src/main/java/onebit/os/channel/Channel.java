package onebit.os.channel;

import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import onebit.os.base.Malformed;
import onebit.os.crypto.OpenPgp;
import org.apache.commons.lang3.StringUtils;

/**
 * What a channel file says: the release that boxes on that channel should run.
 *
 * @param release its version is empty after a withdrawal
 * @param url of the release's folder, with a final slash; relative to the channel file, or absolute
 * @param waiver why it went out without a hardware gate, or empty
 * @param withdrawn the versions that a box which follows late must not take, although it has seen them here
 */
public record Channel(String channel, ReleaseName release, String url, String waiver, List<String> withdrawn) {
    public static final String WEEKLY = "weekly";
    public static final String STABLE = "stable";
    public static final List<String> NAMES = List.of(WEEKLY, STABLE);

    /** Far more than can be withdrawn within a box's longest delay. */
    private static final int MAX_WITHDRAWN = 100;

    public Channel(String channel, ReleaseName release, String url, String waiver) {
        this(channel, release, url, waiver, List.of());
    }

    /** As the successor of another file, whose withdrawals it keeps. Naming a version offers it again. */
    public Channel replacing(Optional<Channel> earlier) {
        var versions = earlier.stream()
                .flatMap(one -> one.withdrawn.stream())
                .filter(version -> !version.equals(release.version()));
        return new Channel(channel, release, url, waiver, versions.toList());
    }

    /** Empty if it names this version, and otherwise only with one more withdrawal. */
    public Channel without(String version) {
        var versions = Stream.concat(Stream.of(version), withdrawn.stream())
                .distinct()
                .limit(MAX_WITHDRAWN)
                .toList();
        return version.equals(release.version())
                ? new Channel(channel, release.withVersion(""), "", "", versions)
                : new Channel(channel, release, url, waiver, versions);
    }

    public String fileName() {
        return release.channelFile(channel);
    }

    public String signedBy(byte[] releaseKey) throws IOException {
        return OpenPgp.clearSign(
                "channel=%s\nname=%s\nengine=%s\nversion=%s\nurl=%s\nwaiver=%s\nwithdrawn=%s"
                        .formatted(
                                channel,
                                release.name(),
                                release.engine(),
                                release.version(),
                                url,
                                StringUtils.normalizeSpace(waiver),
                                String.join(" ", withdrawn)),
                releaseKey);
    }

    /** Does not check the signature: after a key was rotated out, its files are still the publisher's own. A box gives it only the text that is signed. */
    public static Channel parse(String signed) throws Malformed {
        var fields = new HashMap<String, String>();
        StringUtils.substringBefore(signed, "\n-----BEGIN PGP SIGNATURE")
                .lines()
                .forEach(line ->
                        fields.put(StringUtils.substringBefore(line, '='), StringUtils.substringAfter(line, '=')));
        Malformed.unless(
                fields.keySet().containsAll(List.of("channel", "name", "engine", "version", "url")),
                "it is not a channel file");
        UnaryOperator<String> field = name -> fields.getOrDefault(name, "");
        return new Channel(
                field.apply("channel"),
                new ReleaseName(field.apply("name"), field.apply("engine"), field.apply("version")),
                field.apply("url"),
                field.apply("waiver"),
                List.of(StringUtils.split(field.apply("withdrawn"))));
    }
}
