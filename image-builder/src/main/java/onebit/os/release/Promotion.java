package onebit.os.release;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import onebit.os.base.BadInput;
import onebit.os.channel.Channel;
import onebit.os.channel.Manifest;
import onebit.os.channel.ReleaseName;
import onebit.os.format.Uki;
import onebit.os.image.Keys;
import onebit.os.release.gate.GateReport;

/** The only way into the stable channel, and the way out of any channel. */
public record Promotion(Target target, Keys keys) {
    /** What speaks for a release: gate reports, of any image, or the owner's reason to do without. */
    public record Grounds(List<GateReport> reports, Optional<String> waiver) {
        public Grounds {
            if (waiver.filter(reason -> reason.isBlank() || reason.length() > 500)
                    .isPresent()) {
                throw new BadInput(
                        "a waiver needs a reason, of 500 characters at most", "say why this release needs no gate");
            }
        }
    }

    /** Checks a published release, and returns the channel that would make it stable. */
    public Channel approve(ReleaseName release, Grounds grounds) throws IOException {
        Publishing.requireNotOlder(target, release, Channel.STABLE);
        SignedRelease.verify(release + " at " + target, file -> target.open(release, file), keys);
        var commandLine =
                Uki.sections(target.read(release, release.file("efi"))).getOrDefault(".cmdline", new byte[0]);
        require(manifestOf(release), new String(commandLine, UTF_8), grounds);
        return target.channelFor(release, Channel.STABLE, grounds.waiver().orElse(""));
    }

    /** Refuses the image with this manifest and kernel command line, unless the grounds are enough. */
    public void require(Manifest image, String commandLine, Grounds grounds) throws IOException {
        if (grounds.waiver().isPresent()) {
            return;
        }
        var name = ReleaseName.of(image);
        var fix = "run `1bit-os gate HOST` on a box that runs it, or give --waive with a reason";
        var own = grounds.reports().stream()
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

    /**
     * Empties each channel that names the release, and returns those. Boxes then stay where they are. The other
     * channels note the withdrawal too, for boxes that follow them late.
     */
    public List<String> withdraw(ReleaseName release) throws IOException {
        var emptied = new ArrayList<String>();
        for (var name : Channel.NAMES) {
            var channel = target.channel(release, name).orElse(null);
            if (channel != null && !channel.withdrawn().contains(release.version())) {
                target.point(channel.without(release.version()), keys);
                if (channel.release().equals(release)) {
                    emptied.add(name);
                }
            }
        }
        return emptied;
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
