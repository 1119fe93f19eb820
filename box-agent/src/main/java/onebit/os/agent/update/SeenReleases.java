package onebit.os.agent.update;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.machine.Machine;
import onebit.os.channel.Channel;
import onebit.os.channel.Versions;

/** The releases that the box has seen on its channel, each with the time when it first did. */
record SeenReleases(Machine machine) {
    private static final int MOST = 200;

    /**
     * One line of the file.
     *
     * @param trusted whether the network had set the clock. Before that, the clock may be years behind.
     */
    record Seen(String channel, String version, Instant first, boolean trusted, String url) {
        private static final Pattern LINE = Pattern.compile("(\\S+) (\\S+) (\\d{1,12}) (true|false) (.*)");

        static Stream<Seen> parse(String line) {
            return LINE.matcher(line)
                    .results()
                    .map(found -> new Seen(
                            found.group(1),
                            found.group(2),
                            Instant.ofEpochSecond(Long.parseLong(found.group(3))),
                            Boolean.parseBoolean(found.group(4)),
                            found.group(5)));
        }

        String line() {
            return "%s %s %d %b %s\n".formatted(channel, version, first.getEpochSecond(), trusted, url);
        }
    }

    /** Those of one channel that are newer than the running version, oldest first. */
    List<Seen> on(String channel) throws IOException {
        return DurableFiles.read(file())
                .orElse("")
                .lines()
                .flatMap(Seen::parse)
                .filter(seen -> seen.channel().equals(channel) && isNewer(seen.version()))
                .toList();
    }

    /** Notes what the channel says now, and returns the releases that it still offers, oldest first. */
    synchronized List<Seen> record(Channel channel) throws IOException {
        var now = machine.time().now();
        boolean trusted = Files.exists(machine.path("/run/systemd/timesync/synchronized"));
        var byVersion = new TreeMap<String, Seen>(Versions.ORDER);
        for (var seen : on(channel.channel())) {
            if (stillOffers(channel, seen.version())) {
                boolean misdated = trusted && (!seen.trusted() || seen.first().isAfter(now));
                byVersion.put(
                        seen.version(),
                        misdated ? new Seen(seen.channel(), seen.version(), now, true, seen.url()) : seen);
            }
        }
        var version = channel.release().version();
        if (isNewer(version)) {
            byVersion.putIfAbsent(version, new Seen(channel.channel(), version, now, trusted, channel.url()));
        }
        var offered = byVersion.values().stream()
                .skip(Math.max(0, byVersion.size() - MOST))
                .toList();
        var text = offered.stream().map(Seen::line).collect(joining());
        if (!text.equals(DurableFiles.read(file()).orElse(""))) {
            UpdateNotes.unlessDiskIsFull(() -> DurableFiles.write(file(), text, DurableFiles.PUBLIC));
        }
        return offered;
    }

    /**
     * An empty channel with no withdrawn list may have withdrawn any version. One that went back has withdrawn the
     * newer ones.
     */
    private static boolean stillOffers(Channel channel, String version) {
        var named = channel.release().version();
        return !channel.withdrawn().contains(version)
                && (named.isEmpty() ? !channel.withdrawn().isEmpty() : Versions.ORDER.compare(version, named) <= 0);
    }

    private boolean isNewer(String version) {
        return !version.isEmpty()
                && Versions.ORDER.compare(version, machine.image().version()) > 0;
    }

    private Path file() {
        return machine.state("update/seen");
    }
}
