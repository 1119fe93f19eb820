package onebit.os.release;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import onebit.os.base.BadInput;
import onebit.os.base.Text;
import onebit.os.channel.Channel;
import onebit.os.channel.Manifest;
import onebit.os.channel.ReleaseName;
import onebit.os.format.Uki;
import onebit.os.release.gate.GateReport;

/** What a release must have shown before a channel may name it. */
public record Promotion(Target target) {
    /** The grounds for a promotion: gate reports, which may be for any image, or the owner's waiver. */
    public record Evidence(List<GateReport> reports, Optional<String> waiver, Optional<Soak> soak) {
        public static final Evidence NONE = new Evidence(List.of(), Optional.empty(), Optional.empty());

        public Evidence {
            if (waiver.filter(reason -> reason.isBlank() || reason.length() > 500)
                    .isPresent()) {
                throw new BadInput(
                        "a waiver needs a reason, of 500 characters at most", "say why this release needs no gate");
            }
        }
    }

    /** A requirement that another channel has named the release for this many days. */
    public record Soak(String channel, int days) {}

    /** For a release that is published and verified. */
    void require(ReleaseName release, String channel, Evidence evidence) throws IOException {
        if (evidence.soak().isPresent()) {
            requireSoaked(release, evidence.soak().orElseThrow());
        }
        if (needsGate(channel, evidence)) {
            requireGate(
                    manifestOf(release), Uki.commandLine(target.read(release, release.file("efi"))), channel, evidence);
        }
    }

    private static boolean needsGate(String channel, Evidence evidence) {
        return channel.equals(Channel.STABLE) && evidence.waiver().isEmpty();
    }

    private void requireSoaked(ReleaseName release, Soak soak) throws IOException {
        var other = target.channel(release, soak.channel())
                .orElseThrow(() -> Target.refusal(
                        "%s has no channel %s".formatted(target, soak.channel()), "name one that the release was on"));
        if (other.withdrawn().contains(release.version())) {
            throw Target.refusal(
                    "%s was withdrawn from %s".formatted(release, soak.channel()), "promote another release");
        }
        var time = other.timeOn(release.version(), Instant.now());
        if (time.compareTo(Duration.ofDays(soak.days())) < 0) {
            throw Target.refusal(
                    "%s has been on %s for %s and %d h, not %s"
                            .formatted(
                                    release,
                                    soak.channel(),
                                    Text.count((int) time.toDays(), "day"),
                                    time.toHoursPart(),
                                    Text.count(soak.days(), "day")),
                    other.release().equals(release)
                            ? "promote it later"
                            : "that channel does not name it now; give fewer --days, or promote a newer release");
        }
    }

    /**
     * Refuses the image with this manifest and Linux command line for the stable channel, unless the evidence is
     * sufficient.
     */
    void requireGate(Manifest image, String commandLine, String channel, Evidence evidence) throws IOException {
        if (!needsGate(channel, evidence)) {
            return;
        }
        var name = ReleaseName.of(image);
        var fix = "run `1bit-os gate HOST` on a box that runs it, or give --waive with a reason";
        var own = evidence.reports().stream()
                .filter(report -> report.subject().is(image, commandLine))
                .toList();
        if (own.isEmpty()) {
            throw new BadInput("there is no gate report for exactly the image of " + name, fix);
        }
        if (!own.stream().allMatch(GateReport::passed)) {
            throw new BadInput(name + " has failed the hardware gate", fix);
        }
        if (own.stream().allMatch(GateReport::local)) {
            var stable = target.current(name, Channel.STABLE);
            if (stable.isEmpty()
                    || !kernelAndFirmware(manifestOf(stable.orElseThrow())).equals(kernelAndFirmware(image))) {
                throw new BadInput(
                        "%s has passed only `gate --local`, and no current stable release has its kernel and firmware, microcode included"
                                .formatted(name),
                        fix);
            }
        }
    }

    private Manifest manifestOf(ReleaseName release) throws IOException {
        return Manifest.parse(target.read(release, release.file(ReleaseName.MANIFEST)));
    }

    private static List<Object> kernelAndFirmware(Manifest image) {
        return List.of(
                image.kernel(),
                image.packages().stream()
                        .filter(one -> Manifest.DebianPackage.isKernelOrFirmware(one.name()))
                        .toList());
    }
}
