package onebit.os.channel;

import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.function.UnaryOperator;
import onebit.os.base.Malformed;
import onebit.os.crypto.OpenPgp;
import org.apache.commons.lang3.StringUtils;

/**
 * What a channel file says: the release that boxes on that channel should run.
 *
 * @param release its version is empty after a withdrawal
 * @param url of the release's folder, with a final slash; relative to the channel file, or absolute
 * @param waiver why it went out without a hardware gate, or empty
 */
public record Channel(String channel, ReleaseName release, String url, String waiver) {
    public static final String WEEKLY = "weekly";
    public static final String STABLE = "stable";
    public static final List<String> NAMES = List.of(WEEKLY, STABLE);

    public String fileName() {
        return release.channelFile(channel);
    }

    public String signedBy(byte[] releaseKey) throws IOException {
        return OpenPgp.clearSign(
                "channel=%s\nname=%s\nengine=%s\nversion=%s\nurl=%s\nwaiver=%s"
                        .formatted(
                                channel,
                                release.name(),
                                release.engine(),
                                release.version(),
                                url,
                                StringUtils.normalizeSpace(waiver)),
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
                field.apply("waiver"));
    }
}
