package onebit.os.cli;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import onebit.os.base.BadInput;
import onebit.os.channel.Channel;
import onebit.os.release.Promotion;
import onebit.os.release.gate.GateReport;
import picocli.CommandLine.Option;

/** The options that qualify a release for the stable channel: a gate report or a waiver. */
final class EvidenceOptions {
    @Option(
            names = "--report",
            paramLabel = "FILE",
            description = "A gate report in JSON, or a folder of them (default: those that `gate` kept).")
    Optional<Path> report = Optional.empty();

    @Option(names = "--waive", paramLabel = "REASON", description = "Skip the hardware gate. The reason is published.")
    Optional<String> waiver = Optional.empty();

    Promotion.Evidence read(String channel, Optional<Promotion.Soak> soak) throws IOException {
        boolean stable = channel.equals(Channel.STABLE);
        if (!stable && (waiver.isPresent() || report.isPresent())) {
            throw new BadInput(
                    "--waive and --report are for the stable channel", "add --channel stable, or leave them out");
        }
        if (report.filter(Files::notExists).isPresent()) {
            throw new BadInput("there is no " + report.orElseThrow(), "name the .json file that `1bit-os gate` wrote");
        }
        return new Promotion.Evidence(
                !stable || waiver.isPresent() ? List.of() : GateReport.read(report.orElse(GateReport.defaultFolder())),
                waiver,
                soak);
    }
}
