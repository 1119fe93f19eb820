package onebit.os.pins;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import onebit.os.base.BadInput;
import onebit.os.base.Cause;
import onebit.os.base.Text;
import onebit.os.base.TextFile;
import onebit.os.definition.Definition;
import onebit.os.toml.TomlTable;
import org.apache.commons.lang3.StringUtils;

/** third_party/holds.toml: the source pins and Debian packages that nothing may move. */
public record Holds(Path file, SortedMap<PinName, Hold> pins, SortedMap<String, Hold> packages) {
    public static final String FILE = "third_party/holds.toml";

    private static final TomlTable.Form REASON =
            TomlTable.Form.of("(?s).*\\S.*", "a few words on why, for whoever wants to lift the hold");
    private static final TomlTable.Form VERSION = TomlTable.Form.of("\\s*\\d[\\w.+:~-]*\\s*", "a Debian version");

    /** {@code at} is a commit, a tag or a version, and {@code where} the hold's FILE:LINE. */
    public record Hold(String at, String reason, String where) {
        public boolean namesCommit() {
            return Pins.COMMIT.accepts(at);
        }
    }

    /** None when there is no such file. */
    public static Holds read(Definition definition) {
        var file = definition.folder().resolve(FILE);
        var top = TomlTable.parse(file, Files.exists(file) ? TextFile.read(file) : "")
                .allowing("pins", "packages");
        var pins = new TreeMap<PinName, Hold>();
        var pinTables = top.table("pins").allowing(PinName.names());
        for (var name : pinTables.keys()) {
            var table = pinTables.table(name).allowing("commit", "tag", "reason");
            var tag = ReleaseTag.in(table);
            if (tag.isPresent() && table.keys().contains("commit")) {
                throw table.bad("tag", "a hold has both a commit and a tag", "keep one of the two");
            }
            var at = tag.orElseGet(() -> Pins.normal(table.requiredString("commit", Pins.COMMIT)));
            pins.put(PinName.named(name), new Hold(at, reason(table), pinTables.where(name)));
        }
        var packages = new TreeMap<String, Hold>();
        var packageTables = top.table("packages");
        for (var name : packageTables.keys()) {
            var table = packageTables.table(name);
            if (table.holdsOnlyTables()) {
                throw packageTables.bad(
                        name, "a name with a dot needs quotes", "write it as in [packages.\"llama.cpp-tools\"]");
            }
            table.allowing("version", "reason");
            packages.put(
                    name.strip().toLowerCase(Locale.ROOT),
                    new Hold(
                            table.requiredString("version", VERSION).strip(),
                            reason(table),
                            packageTables.where(name)));
        }
        return new Holds(file, pins, packages);
    }

    public List<String> brokenBy(Pins current) {
        var broken = new ArrayList<String>();
        pins.forEach((name, hold) -> {
            var pin = Optional.ofNullable(current.all().get(name));
            var pinned = hold.namesCommit()
                    ? pin.flatMap(SourcePin::commit).orElse("no commit")
                    : pin.flatMap(SourcePin::tag).orElse("no tag");
            if (!pinned.equals(hold.at())) {
                broken.add("%s: %s is held at %s, but pinned at %s".formatted(hold.where(), name, hold.at(), pinned));
            }
        });
        return broken;
    }

    public void requireKeptBy(Pins current) {
        var broken = brokenBy(current);
        if (!broken.isEmpty()) {
            throw new BadInput("a hold is violated:" + Text.quote(broken), "put the pin back, or change the hold")
                    .causedBy(Cause.PIN_MISMATCH);
        }
    }

    public List<String> brokenBy(Lock lock) {
        var broken = new ArrayList<String>();
        packages.forEach((name, hold) -> {
            var versions = lock.versions().getOrDefault(name, "no such package");
            if (!versions.equals(hold.at())) {
                broken.add(
                        "%s: %s is held at %s, but the lock has %s".formatted(hold.where(), name, hold.at(), versions));
            }
        });
        return broken;
    }

    private static String reason(TomlTable table) {
        return StringUtils.normalizeSpace(table.requiredString("reason", REASON));
    }
}
