package onebit.os.pins;

import static java.util.stream.Collectors.joining;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import onebit.os.base.BadInput;
import onebit.os.base.Cause;
import onebit.os.base.Failed;
import onebit.os.base.Sha256;
import onebit.os.base.Text;
import onebit.os.base.TextFile;
import onebit.os.definition.Definition;
import onebit.os.toml.TomlTable;

/**
 * third_party/engine.lock: the hashes of what a source build uses beside its pins. Nobody can know them beforehand, so
 * `lock` builds each set of pins once to record them, and every `build` is checked against them.
 *
 * @param pins the commits that the hashes were recorded for
 */
public record BuildRecord(Path file, List<String> pins, SortedMap<String, Sha256> hashes) {
    public static final String FILE = "third_party/engine.lock";
    public static final String TOOLCHAIN = "toolchain";

    private static final String HOW_TO_RECORD =
            "run `1bit-os lock engine`, and commit the file; `build` then finds in the cache what that fetched and compiled";

    /** Empty when there is no such file. */
    public static BuildRecord read(Definition definition) {
        var file = definition.folder().resolve(FILE);
        var top = TomlTable.parse(file, Files.exists(file) ? TextFile.read(file) : "")
                .allowing("pins", "sha256");
        var table = top.table("sha256");
        var hashes = new TreeMap<String, Sha256>();
        table.keys().forEach(name -> hashes.put(name, new Sha256(table.requiredString(name, LockFile.SHA256))));
        return new BuildRecord(file, top.strings("pins", TomlTable.Form.ANY), hashes);
    }

    public boolean isFor(List<String> current) {
        return pins.equals(current) && hashes.containsKey(TOOLCHAIN);
    }

    /** Throws if no hashes are recorded for these pins, since the build's downloads could not be verified. */
    public void requireFor(List<String> current) {
        if (!isFor(current)) {
            throw new BadInput(
                            file + (Files.exists(file) ? " is stale: it has" : " is missing, so there is")
                                    + " no record of the toolchain and the downloads for these pins",
                            HOW_TO_RECORD)
                    .causedBy(Cause.PIN_MISMATCH);
        }
    }

    public void requireCovers(Set<String> used) {
        var missing = used.stream().filter(name -> !hashes.containsKey(name)).toList();
        if (!missing.isEmpty()) {
            throw new BadInput(
                            "%s is stale: it has no hash of %s".formatted(file, String.join(", ", missing)),
                            HOW_TO_RECORD)
                    .causedBy(Cause.PIN_MISMATCH);
        }
    }

    /**
     * Keeps the hashes that still apply to these pins. New pins may download other things, but never change a user's
     * own toolchain.
     */
    public BuildRecord forPins(List<String> current, boolean ownToolchain) {
        var binding = new TreeMap<>(hashes);
        binding.keySet().removeIf(name -> !current.equals(pins) && !(ownToolchain && name.equals(TOOLCHAIN)));
        return new BuildRecord(file, current, binding);
    }

    /** Adds the hashes that are new, and refuses those that differ. */
    public BuildRecord confirmedBy(Map<String, Sha256> found) {
        var faults = found.entrySet().stream()
                .filter(one ->
                        !hashes.getOrDefault(one.getKey(), one.getValue()).equals(one.getValue()))
                .map(one -> "%s has SHA-256 %s, and the record says %s"
                        .formatted(one.getKey(), one.getValue(), hashes.get(one.getKey())))
                .toList();
        if (!faults.isEmpty()) {
            throw new Failed(
                            "the engine's build used something other than what %s records:%s"
                                    .formatted(file, Text.quote(faults)),
                            "if you know why it changed, delete its line there and run `1bit-os lock engine`")
                    .causedBy(Cause.PIN_MISMATCH);
        }
        var all = new TreeMap<>(hashes);
        all.putAll(found);
        return new BuildRecord(file, pins, all);
    }

    public String text() {
        return "# Written by `1bit-os lock engine`. Commit it.\npins = %s\n\n[sha256]\n%s"
                .formatted(
                        LockFile.list(pins),
                        hashes.entrySet().stream()
                                .map(one -> "%s = \"%s\"\n".formatted(LockFile.quoted(one.getKey()), one.getValue()))
                                .collect(joining()));
    }
}
