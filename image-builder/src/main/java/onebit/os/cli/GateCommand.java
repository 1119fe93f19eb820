package onebit.os.cli;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import onebit.os.base.BadInput;
import onebit.os.base.Cause;
import onebit.os.base.Failed;
import onebit.os.base.Json;
import onebit.os.base.OutputFolder;
import onebit.os.base.Progress;
import onebit.os.base.TextFile;
import onebit.os.base.TryLater;
import onebit.os.box.Ssh;
import onebit.os.debian.Tools;
import onebit.os.release.gate.BaseMaker;
import onebit.os.release.gate.Comparison;
import onebit.os.release.gate.Gate;
import onebit.os.release.gate.GateReport;
import onebit.os.release.gate.GateSettings;
import onebit.os.release.gate.GateShell;
import onebit.os.release.gate.Row;
import onebit.os.release.guard.GpuLocks;
import onebit.os.release.weekly.Settings;
import onebit.os.sandbox.Toolbox;
import onebit.os.store.Store;
import org.apache.commons.io.function.IOFunction;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(description = "Run the hardware gate on a box, whose own engine stops meanwhile, or on this host's GPU.")
final class GateCommand extends StoreCommand {
    @Parameters(arity = "0..1", paramLabel = "HOST", description = "The box, as you would name it to ssh.")
    Optional<String> host = Optional.empty();

    @Option(
            names = "--local",
            paramLabel = "IMAGE",
            description = "Run this image's engine here. Its kernel and firmware stay untested.")
    Optional<String> image = Optional.empty();

    @Option(
            names = "--against",
            paramLabel = "OLD",
            description = "In place of the checks, compare replies and speeds with this image's or release's engine.")
    Optional<String> against = Optional.empty();

    @Option(
            names = "--waive",
            paramLabel = "REASON",
            description = "With --against: accept a slow-down. The report has the reason.")
    Optional<String> waiver = Optional.empty();

    @Mixin
    ImageForms forms = new ImageForms();

    @Option(
            names = {"-F", "--ssh-config"},
            paramLabel = "FILE",
            description = "Use this instead of ~/.ssh/config.")
    Optional<Path> sshConfig = Optional.empty();

    @Option(
            names = "--settings",
            paramLabel = "FILE",
            description = "The file with the [gate] table (default: ~/.config/1bit-os/weekly.toml).")
    Path file = Settings.defaultFile();

    @Option(
            names = {"-o", "--output"},
            paramLabel = "DIR",
            description = "Where the report goes (default: where `promote` looks).")
    Path output = GateReport.defaultFolder();

    @Option(names = "--json", description = "Print the report as JSON.")
    boolean json;

    @Option(
            names = "--make-base",
            description = "Run no checks, but make each base that the settings name and that is not there. "
                    + "Use an image that you trust.")
    boolean makeBase;

    @Option(
            names = "--text",
            paramLabel = "FILE",
            description = "With --make-base, the text whose logits are stored (default: this program's manual).")
    Optional<Path> text = Optional.empty();

    @Mixin
    ProjectOptions source = new ProjectOptions();

    @Override
    void run(Store store) throws IOException {
        if (host.isPresent() == image.isPresent()) {
            throw new BadInput(
                    "the gate needs either a box or an image",
                    "write `1bit-os gate HOST` or `1bit-os gate --local IMAGE`");
        }
        if (text.isPresent() && !makeBase) {
            throw new BadInput("--text is for making a base, which then holds the text", "add --make-base");
        }
        if (against.isPresent() ? makeBase || waiver.filter(String::isBlank).isPresent() : waiver.isPresent()) {
            throw new BadInput(
                    "--waive needs --against and a reason, and --make-base goes with neither", "leave one out");
        }
        var settings = Settings.readGate(file);
        if (against.isPresent()) {
            compare(settings, store);
        } else if (makeBase) {
            makeBases(settings, store);
        } else {
            check(settings, store);
        }
    }

    private void makeBases(GateSettings settings, Store store) throws IOException {
        var maker = BaseMaker.prepare(settings, text);
        if (!maker.hasWork()) {
            Progress.step("Each base is there already; delete one to have it made again");
            return;
        }
        onBench(settings, store, maker::makeOn).forEach(System.out::println);
    }

    private void check(GateSettings settings, Store store) throws IOException {
        settings.manifest().ifPresent(TextFile::read);
        OutputFolder.requireWritable(output);
        var report = onBench(settings, store, bench -> new Gate(bench, settings).run());
        var saved = report.saveIn(output);
        System.out.print(json ? Json.pretty(report) : report.markdown());
        if (!report.passed()) {
            throw new Failed(
                            "the hardware gate failed: "
                                    + report.faults().stream().map(Row::check).collect(joining(", ")),
                            "see " + saved)
                    .causedBy(Cause.TEST_FAILED);
        }
    }

    private void compare(GateSettings settings, Store store) throws IOException {
        Comparison.requireModels(settings);
        OutputFolder.requireWritable(output);
        var old = forms.open(against.orElseThrow(), store);
        var reason =
                waiver.orElse(settings.waivers().getOrDefault(old.manifest().version(), ""));
        var report = onBench(settings, store, bench -> {
            try (var oldBench = host.isPresent()
                    ? bench.besideOn(ssh(), old, settings, store)
                    : GateShell.local(old, settings, store, tools(store))) {
                return new Comparison(oldBench, bench).run(settings, reason);
            }
        });
        var saved = report.saveIn(output);
        System.out.print(json ? Json.pretty(report) : report.markdown());
        if (!report.failures().isEmpty()) {
            throw new Failed(
                            "the comparison with %s failed: %s"
                                    .formatted(old.manifest().version(), String.join("; ", report.failures())),
                            "see %s; to accept a slow-down, give --waive, or add [[gate.waivers]] to the settings"
                                    .formatted(saved))
                    .causedBy(Cause.TEST_FAILED);
        }
    }

    private Ssh ssh() {
        return new Ssh(host.orElseThrow(), sshConfig, List.of());
    }

    private Toolbox tools(Store store) throws IOException {
        return source.toolbox(source.project(), Tools.RELEASE, store);
    }

    private <T> T onBench(GateSettings settings, Store store, IOFunction<GateShell, T> work) throws IOException {
        try (var locks = new GpuLocks();
                var bench = host.isPresent() ? GateShell.on(ssh(), settings) : local(settings, locks, store)) {
            return work.apply(bench);
        }
    }

    private GateShell local(GateSettings settings, GpuLocks locks, Store store) throws IOException {
        var disk = forms.open(image.orElseThrow(), store);
        if (!GpuLocks.heldByGuard()) {
            var limits = Settings.readLimits(file);
            locks.take(limits.gpuLocks(), Instant.now().plus(limits.patience())).ifPresent(busy -> {
                throw new TryLater("another program holds the GPU lock " + busy, "try again when it is done")
                        .causedBy(Cause.HOST_BUSY);
            });
        }
        return GateShell.local(disk, settings, store, tools(store));
    }
}
