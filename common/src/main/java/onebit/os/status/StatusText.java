package onebit.os.status;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import onebit.os.api.BoxStatus;
import onebit.os.api.JobRequest;
import onebit.os.api.ModelStatus;
import onebit.os.api.PageAddress;
import onebit.os.api.ServingStatus;
import onebit.os.api.SettingsStatus;
import onebit.os.api.UpdateStatus;
import onebit.os.base.Text;

/** A box's state for people: the rows of `box status` and of the box's screen. */
public record StatusText(BoxStatus status) {
    private static final long FULL_BELOW = 64L << 20;

    public String asText() {
        return Text.columns(Stream.concat(rows().stream(), notices().stream()));
    }

    /** Each is a label and its text. */
    public List<List<String>> rows() {
        var identity = status.identity();
        var hardware = status.hardware();
        var disk = hardware.disk();
        var serving = status.serving();
        var sensors = status.sensors();
        boolean onTrial = status.updates().filter(UpdateStatus::onTrial).isPresent();
        return Stream.of(
                        row("Name", identity.host()),
                        row(
                                "Version",
                                "%s (%s, %s)%s"
                                        .formatted(
                                                identity.version(),
                                                identity.name(),
                                                identity.engine(),
                                                onTrial ? ", on trial" : "")),
                        row(
                                "Page",
                                serving.map(one -> PageAddress.local(one.scheme(), identity.host())
                                        .url())),
                        row(
                                "Addresses",
                                identity.addresses().isEmpty()
                                        ? "none yet; is the cable in?"
                                        : String.join(" ", identity.addresses())),
                        row("Model", serving.map(ServingStatus::model)),
                        row(
                                "Loaded",
                                status.models().flatMap(ModelStatus::memory).map(StatusText::loaded)),
                        row("Fetching", status.models().map(StatusText::downloads)),
                        row("Health", health()),
                        row("GPU", gpu()),
                        row("NPU", npu().orElse("none found")),
                        row(
                                "Temperature",
                                sensors.flatMap(BoxStatus.Sensors::millidegrees).map(value -> value / 1000 + " °C")),
                        row("Power mode", sensors.flatMap(BoxStatus.Sensors::powerMode)),
                        row("Memory", Text.size(hardware.memory())),
                        row("Disk", "%s free of %s".formatted(Text.size(disk.free()), Text.size(disk.size()))),
                        row("Updates", status.updates().map(StatusText::updates)),
                        row("Changes", status.updates().flatMap(UpdateStatus::changes)),
                        row(
                                "Settings",
                                status.settings()
                                        .flatMap(SettingsStatus::unconfirmed)
                                        .map(StatusText::unconfirmed)))
                .filter(row -> !row.getLast().isEmpty())
                .toList();
    }

    /** The problem and job rows, of which there can be any number. */
    public List<List<String>> notices() {
        return Stream.concat(
                        problems().stream().map(problem -> row("Problem", problem)),
                        status.jobs().stream().map(job -> row("Job", job(job))))
                .toList();
    }

    public String health() {
        return status.serving()
                .map(serving -> {
                    if (serving.health() == 200) {
                        return "ok";
                    }
                    if (!serving.engineState().equals("running")) {
                        return "the engine is not running";
                    }
                    return serving.health() == 0 && !serving.problems().isEmpty() ? "not answering" : "loading";
                })
                .orElse("unknown");
    }

    /** All that is wrong. */
    public List<String> problems() {
        var disk = status.hardware().disk();
        var full = disk.size() > 0 && disk.free() < FULL_BELOW
                ? List.of("the data partition is full; remove a model")
                : List.<String>of();
        return Stream.of(reportedProblems(), full, refusals())
                .flatMap(List::stream)
                .map(StatusText::printable)
                .toList();
    }

    /** What the box's parts have said themselves. */
    List<String> reportedProblems() {
        return Stream.of(
                        status.serving().map(ServingStatus::problems),
                        Optional.of(status.problems()),
                        status.settings().map(SettingsStatus::problems),
                        status.models().map(ModelStatus::problems),
                        status.updates().map(UpdateStatus::problems))
                .flatMap(Optional::stream)
                .flatMap(List::stream)
                .distinct()
                .toList();
    }

    List<String> refusals() {
        return status.updates().stream()
                .flatMap(updates -> updates.refused().stream())
                .map(UpdateStatus.Refused::inWords)
                .toList();
    }

    Optional<String> npu() {
        return switch (status.hardware().npu()) {
            case READY -> Optional.of("ready");
            case NO_DRIVER -> Optional.of("found, driver not loaded");
            case NONE -> Optional.empty();
        };
    }

    static String job(JobRequest.Summary job) {
        return "%d %s%s".formatted(job.id(), job.call(), job.detail().isEmpty() ? "" : ": " + job.detail());
    }

    /** One line, with nothing in it that a terminal would act on. */
    public static String printable(String text) {
        return text.lines().map(String::strip).collect(joining(" ")).replaceAll("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]", "?");
    }

    private String gpu() {
        var hardware = status.hardware();
        if (hardware.usesGpu()) {
            return hardware.gpuMemory()
                    .map(memory -> "in use: %s of %s, and %s set aside as VRAM"
                            .formatted(
                                    Text.size(memory.gttUsed()),
                                    Text.size(memory.gttSize()),
                                    Text.size(memory.vramSize())))
                    .orElse("in use");
        }
        return (hardware.gpuFound() ? "found, but NOT in use" : "none found")
                + (hardware.device().isPresent() ? "; serving from the CPU" : "");
    }

    private static String loaded(ModelStatus.Memory memory) {
        return memory.loaded().isEmpty()
                ? "nothing; the next request loads its model"
                : "%s (%s of %s)"
                        .formatted(
                                memory.loaded().stream()
                                        .map(ModelStatus.Loaded::name)
                                        .collect(joining(" ")),
                                Text.size(memory.used()),
                                Text.size(memory.budget()));
    }

    private static String downloads(ModelStatus models) {
        return models.downloads().stream()
                .map(one -> one.total() == 0
                        ? one.name()
                        : "%s (%d %%)".formatted(one.name(), one.done() * 100 / one.total()))
                .collect(joining(" "));
    }

    private static String updates(UpdateStatus updates) {
        var read = updates.channelRead().map(time -> ", last read " + time).orElse(", not read yet");
        return updates.sourceInWords()
                + (updates.source() == UpdateStatus.Source.CHANNEL ? read : "")
                + updates.schedule().map("; %s"::formatted).orElse("")
                + updates.pending().map("; %s waits for a restart"::formatted).orElse("");
    }

    private static String unconfirmed(SettingsStatus.Unconfirmed change) {
        return "the change of %s is undone in %d s, unless a fresh login confirms it"
                .formatted(String.join(", ", change.keys()), change.secondsLeft());
    }

    private static List<String> row(String label, Optional<String> text) {
        return row(label, text.orElse(""));
    }

    private static List<String> row(String label, String text) {
        return List.of(label, printable(text));
    }
}
