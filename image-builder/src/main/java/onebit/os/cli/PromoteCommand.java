package onebit.os.cli;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import onebit.os.base.BadInput;
import onebit.os.channel.Channel;
import onebit.os.channel.ReleaseName;
import onebit.os.channel.Versions;
import onebit.os.definition.EngineKind;
import onebit.os.keys.SigningKeys;
import onebit.os.release.Promotion;
import onebit.os.release.Publishing;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        description =
                "Point a channel at a published release, or withdraw one. For stable, it must have passed the hardware gate.")
final class PromoteCommand implements Callable<Integer> {
    @Parameters(paramLabel = "VERSION", description = "Such as 2027.01.")
    String version = "";

    @Mixin
    TargetOptions targets = new TargetOptions();

    @Option(
            names = "--channel",
            paramLabel = "CHANNEL",
            description = "Any name (default: stable). With --withdraw, the only channel to empty.")
    Optional<String> channelName = Optional.empty();

    @Option(
            names = "--from",
            paramLabel = "CHANNEL",
            description = "With --days: the release must have been on this channel.")
    Optional<String> from = Optional.empty();

    @Option(names = "--days", paramLabel = "N", description = "With --from: for at least this many days.")
    Optional<Integer> days = Optional.empty();

    @Mixin
    EvidenceOptions evidenceOptions = new EvidenceOptions();

    @Option(names = "--withdraw", description = "Take the release out of each channel that names it.")
    boolean withdraw;

    private record Found(Publishing at, ReleaseName release) {}

    @Override
    public Integer call() throws IOException {
        var keys = SigningKeys.ofUser();
        keys.releaseKey();
        var channel = channelName.map(Channel::name);
        var soak = soak();
        var found = find(keys);
        if (withdraw) {
            for (var one : found) {
                var channels = one.at().withdraw(one.release(), channel);
                System.out.printf(
                        "%s at %s: %s%n",
                        one.release(),
                        one.at().target(),
                        channels.isEmpty()
                                ? "withdrawn; %s it now"
                                        .formatted(channel.map(name -> name + " does not name")
                                                .orElse("no channel names"))
                                : "withdrawn from " + String.join(" and ", channels));
            }
            return 0;
        }
        var to = channel.orElse(Channel.STABLE);
        var evidence = evidenceOptions.read(to, soak);
        // Approve all other targets before any channel moves; promote() approves the first itself.
        for (var one : found.stream().skip(1).toList()) {
            one.at().approve(one.release(), to, evidence);
        }
        for (var one : found) {
            one.at().promote(one.release(), to, evidence);
            System.out.printf(
                    "%s is %s at %s%n",
                    one.release(),
                    to.equals(Channel.STABLE) ? to : "on " + to,
                    one.at().target());
        }
        return 0;
    }

    private Optional<Promotion.Soak> soak() {
        if (from.isPresent() != days.isPresent() || days.orElse(1) < 1 || (withdraw && from.isPresent())) {
            throw new BadInput(
                    "--from and --days go together, with one day or more, and not with --withdraw",
                    "write them as in: --from weekly --days 5");
        }
        return from.map(name -> new Promotion.Soak(Channel.name(name), days.orElseThrow()));
    }

    private List<Found> find(SigningKeys keys) throws IOException {
        var engine = targets.settings.engine;
        var places = targets.open(engine, keys);
        var found = new ArrayList<Found>();
        var versions = new TreeSet<>(Versions.ORDER);
        for (var place : places) {
            for (var release : place.target().releases()) {
                if (engine.map(EngineKind::toString).orElse(release.engine()).equals(release.engine())) {
                    versions.add(release.version());
                    if (release.version().equals(version.strip())) {
                        found.add(new Found(place, release));
                    }
                }
            }
        }
        if (found.isEmpty()) {
            throw new BadInput(
                    "version %s is not published at %s"
                            .formatted(
                                    version,
                                    places.stream().map(Publishing::target).toList()),
                    versions.isEmpty() ? "publish it first" : "name one of " + String.join(", ", versions));
        }
        return found;
    }
}
