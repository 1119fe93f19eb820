package onebit.os.release.gate;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import onebit.os.base.AtomicFile;
import onebit.os.base.Io;
import onebit.os.base.Json;
import onebit.os.base.Markdown;
import onebit.os.base.Places;
import onebit.os.bump.BumpReport;
import onebit.os.channel.Manifest;
import onebit.os.channel.ReleaseName;
import onebit.os.engine.Engine;
import onebit.os.image.DiskImage;
import onebit.os.profile.EngineProfile;
import org.apache.commons.lang3.StringUtils;

/**
 * The outcome of the gate, for exactly one image.
 *
 * @param local whether the engine ran on the host's Linux kernel and firmware, not the image's
 */
public record GateReport(
        Subject subject,
        boolean local,
        String date,
        long seconds,
        String temperature,
        String ringTimeouts,
        List<Row> rows) {
    /** The image's identity, as reported by the machine that was tested. */
    public record Subject(ReleaseName release, String rootHash, String commandLine, List<Manifest.Pin> pins) {
        public static Subject of(Manifest manifest, String commandLine) {
            return new Subject(
                    ReleaseName.of(manifest),
                    DiskImage.rootHashIn(commandLine),
                    commandLine.replace("\0", "").strip(),
                    manifest.pins());
        }

        /** Firmware may add to the image's command line. */
        public boolean is(Manifest manifest, String itsCommandLine) {
            var other = of(manifest, itsCommandLine);
            return !rootHash.isEmpty()
                    && rootHash.equals(other.rootHash)
                    && release.equals(other.release)
                    && pins.equals(other.pins)
                    && commandLine.contains(other.commandLine);
        }

        String pin(String name) {
            return shortPins().getOrDefault(name, "-");
        }

        Map<String, String> shortPins() {
            return pins.stream()
                    .collect(Collectors.toMap(Manifest.Pin::name, pin -> BumpReport.shortened(pin.value())));
        }
    }

    /** Where `gate` leaves its reports, and `promote` looks for them. */
    public static Path defaultFolder() {
        return Places.state().resolve("gates");
    }

    /** One report, or all in a folder. */
    public static List<GateReport> read(Path fileOrFolder) throws IOException {
        var files = Files.isRegularFile(fileOrFolder)
                ? List.of(fileOrFolder)
                : Io.list(fileOrFolder).stream()
                        .filter(file -> file.toString().endsWith(".json"))
                        .toList();
        var reports = new ArrayList<GateReport>();
        for (var file : files) {
            reports.add(Json.read(file, GateReport.class, "a gate report"));
        }
        return reports;
    }

    /** Replaces an earlier report of the same kind for this image. Returns the Markdown file. */
    public Path saveIn(Path folder) throws IOException {
        var stem = subject.release().file(StringUtils.left(subject.rootHash(), 12) + (local ? ".local" : ".box"));
        AtomicFile.writeString(folder.resolve(stem + ".json"), Json.pretty(this));
        AtomicFile.writeString(folder.resolve(stem + ".md"), markdown());
        return folder.resolve(stem + ".md");
    }

    /** Computed from the rows. The value in a report file is ignored. */
    @com.fasterxml.jackson.annotation.JsonProperty(
            access = com.fasterxml.jackson.annotation.JsonProperty.Access.READ_ONLY)
    public boolean passed() {
        return !rows.isEmpty() && faults().isEmpty();
    }

    public List<Row> faults() {
        return rows.stream().filter(Row::countsAgainst).toList();
    }

    public String markdown() {
        var engine = Engine.named(subject.release().engine()).map(Engine::profile);
        return """
                ## %s hardware gate: %s

                Commit `%s`, llama.cpp `%s`, hrx-system `%s`, binaries `%s`, %ds, Tctl at end %s, amdgpu ring timeouts during the run: %s.

                %s
                Image `%s`, root hash `%s`, on %s. %s
                """.formatted(
                        engine.map(EngineProfile::backend).orElse("GPU"),
                        passed() ? "PASS" : "FAIL (%d)".formatted(faults().size()),
                        subject.pin("engine"),
                        subject.pin("llama.cpp"),
                        subject.pin("hrx-system"),
                        engine.map(EngineProfile::toolFolder).orElse("-"),
                        seconds,
                        temperature,
                        ringTimeouts,
                        Markdown.table(
                                List.of("check", "result", "secs", "detail"),
                                rows.stream()
                                        .map(row -> List.of(
                                                row.check(),
                                                row.result().name(),
                                                row.result() == Row.Result.SKIP ? "-" : Long.toString(row.seconds()),
                                                Markdown.plain(row.detail())))),
                        subject.release(),
                        subject.rootHash(),
                        date,
                        local
                                ? "Its kernel and firmware are untested: the engine ran on the host's."
                                : "The box ran its kernel and firmware.");
    }
}
