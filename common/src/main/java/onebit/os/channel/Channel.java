package onebit.os.channel;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import onebit.os.base.BadInput;
import onebit.os.base.Malformed;
import onebit.os.crypto.OpenPgp;
import org.apache.commons.lang3.StringUtils;

/**
 * What a channel file says: the release that boxes on that channel should run.
 *
 * @param release its version is empty after a withdrawal
 * @param url of the release's folder, with a final slash; relative to the channel file, or absolute
 * @param waiver why it went out without a hardware gate, or empty
 * @param withdrawn the versions that a box with an update delay must not install, although it saw them here earlier
 * @param history when the channel moved to each of its recent versions, newest first
 */
public record Channel(
        String channel, ReleaseName release, String url, String waiver, List<String> withdrawn, List<Move> history) {
    public static final String WEEKLY = "weekly";
    public static final String STABLE = "stable";
    public static final String NAME_FORM = "[a-z0-9][a-z0-9-]{0,31}";
    public static final String NAME_IN_WORDS = "a name of up to 32 letters, digits and hyphens, such as stable";

    /** Far more than can be withdrawn within a box's longest delay. */
    private static final int MAX_WITHDRAWN = 100;

    private static final int MAX_HISTORY = 100;
    private static final Pattern MOVE = Pattern.compile("([^\\s@]*)@(\\d{1,12})");

    /** The version is empty for a withdrawal. */
    public record Move(String version, Instant time) {}

    public Channel(String channel, ReleaseName release, String url, String waiver) {
        this(channel, release, url, waiver, List.of(), List.of());
    }

    /** A name that a user typed. */
    public static String name(String typed) {
        var name = typed.strip().toLowerCase(Locale.ROOT);
        if (!name.matches(NAME_FORM)) {
            throw new BadInput("'%s' cannot name a channel".formatted(typed), "give " + NAME_IN_WORDS);
        }
        return name;
    }

    /**
     * Returns this channel with the withdrawals and history of the file that it replaces. If it names a withdrawn
     * version, that version is no longer withdrawn.
     */
    public Channel replacing(Optional<Channel> earlier, Instant now) {
        var versions = earlier.stream()
                .flatMap(one -> one.withdrawn.stream())
                .filter(version -> !version.equals(release.version()));
        return new Channel(
                channel,
                release,
                url,
                waiver,
                versions.toList(),
                earlier.orElse(this).historyWith(release.version(), now));
    }

    /** Records the version as withdrawn. If the channel names that version, it then names none. */
    public Channel without(String version, Instant now) {
        var versions = Stream.concat(Stream.of(version), withdrawn.stream())
                .distinct()
                .limit(MAX_WITHDRAWN)
                .toList();
        return version.equals(release.version())
                ? new Channel(channel, release.withVersion(""), "", "", versions, historyWith("", now))
                : new Channel(channel, release, url, waiver, versions, history);
    }

    /** The total time for which the channel has named this version. */
    public Duration timeOn(String version, Instant now) {
        var time = Duration.ZERO;
        var until = now;
        for (var move : history) {
            time = move.version().equals(version) ? time.plus(Duration.between(move.time(), until)) : time;
            until = move.time();
        }
        return time;
    }

    private List<Move> historyWith(String version, Instant now) {
        return !history.isEmpty() && history.getFirst().version().equals(version)
                ? history
                : Stream.concat(Stream.of(new Move(version, now.truncatedTo(ChronoUnit.SECONDS))), history.stream())
                        .limit(MAX_HISTORY)
                        .toList();
    }

    public String fileName() {
        return release.channelFile(channel);
    }

    public String signedBy(byte[] releaseKey) throws IOException {
        return OpenPgp.clearSign(
                "channel=%s\nname=%s\nengine=%s\nversion=%s\nurl=%s\nwaiver=%s\nwithdrawn=%s\nhistory=%s"
                        .formatted(
                                channel,
                                release.name(),
                                release.engine(),
                                release.version(),
                                url,
                                StringUtils.normalizeSpace(waiver),
                                String.join(" ", withdrawn),
                                history.stream()
                                        .map(move -> move.version() + "@"
                                                + move.time().getEpochSecond())
                                        .collect(joining(" "))),
                releaseKey);
    }

    /**
     * Does not check the signature, since the publisher must still read files that were signed with a retired key. A
     * box passes in only text whose signature it has verified.
     */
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
                List.of(StringUtils.split(field.apply("withdrawn"))),
                MOVE.matcher(field.apply("history"))
                        .results()
                        .map(move -> new Move(move.group(1), Instant.ofEpochSecond(Long.parseLong(move.group(2)))))
                        .toList());
    }
}
