package onebit.os.pins;

import static java.util.stream.Collectors.joining;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.TreeMap;
import onebit.os.base.BadInput;
import onebit.os.base.Json;
import onebit.os.base.Sha256;
import onebit.os.toml.TomlTable;
import onebit.os.toml.TomlTable.Form;

/** A {@link Lock} as TOML, one line for each package so that a diff reads well. */
public final class LockFile {
    public static final int FORMAT = 1;

    private static final Form NAME = Form.of("[a-z0-9][a-z0-9+.-]*", "a Debian name");
    private static final Form VERSION = Form.of("[\\w.+:~-]+", "a Debian version");
    private static final Form POOL_PATH = Form.of("(?!.*\\.\\./)\\w[\\w.+~/%:-]*", "a path in the archive");
    static final Form SHA256 = new Form(Sha256.FORM, "64 lower-case hex digits");

    private LockFile() {}

    public static Lock read(Path file) {
        if (!Files.exists(file)) {
            throw new BadInput("there is no lock at " + file, "run `1bit-os lock`");
        }
        var top = TomlTable.read(file);
        if (top.number("format", 1, Integer.MAX_VALUE) > FORMAT) {
            throw top.bad("format", "this lock is from a newer 1bit-os", "update 1bit-os, or run `1bit-os lock`");
        }
        top.allowing("format", "suite", "components", "date", "packages", "asked");
        var asked = top.table("asked");
        var sets = new TreeMap<String, List<String>>();
        asked.keys().forEach(set -> sets.put(set, asked.strings(set, Form.ANY)));
        return new Lock(
                new AptRequest(top.requiredString("suite", NAME), top.strings("components", NAME), sets),
                date(top, "date"),
                top.tables("packages").stream().map(LockFile::lockedPackage).toList());
    }

    public static String text(Lock lock) {
        var request = lock.request();
        return """
                # Written by `1bit-os lock`. Commit it, and do not edit it.
                format = %d
                suite = %s
                components = %s
                date = "%s"

                packages = [
                %s]

                # What each set of packages was resolved from.
                [asked]
                %s""".formatted(
                        FORMAT,
                        quoted(request.suite()),
                        list(request.components()),
                        lock.date(),
                        lock.packages().stream().map(LockFile::line).collect(joining()),
                        request.sets().entrySet().stream()
                                .map(set -> set.getKey() + " = " + list(set.getValue()) + "\n")
                                .collect(joining()));
    }

    private static Instant date(TomlTable top, String key) {
        try {
            return Instant.parse(top.requiredString(key, Form.ANY));
        } catch (DateTimeParseException _) {
            throw top.bad(key, "this is not a date and time in UTC", "restore the lock, or run `1bit-os lock`");
        }
    }

    private static LockedPackage lockedPackage(TomlTable line) {
        line.allowing("name", "version", "path", "file", "size", "sha256", "sets", "listed");
        var localFile = line.string("file", Form.ANY);
        return new LockedPackage(
                line.requiredString("name", NAME),
                line.requiredString("version", VERSION),
                localFile.orElseGet(() -> line.requiredString("path", POOL_PATH)),
                localFile.isPresent(),
                line.number("size", 1, Long.MAX_VALUE),
                new Sha256(line.requiredString("sha256", SHA256)),
                line.strings("sets", NAME),
                line.string("listed", Form.ANY).map(_ -> date(line, "listed")));
    }

    private static String line(LockedPackage locked) {
        return "  { name = %s, version = %s, %s = %s, size = %s, sha256 = \"%s\", sets = %s%s },\n"
                .formatted(
                        quoted(locked.name()),
                        quoted(locked.version()),
                        locked.local() ? "file" : "path",
                        quoted(locked.path()),
                        locked.size(),
                        locked.sha256(),
                        list(locked.sets()),
                        locked.listed()
                                .map(date -> ", listed = \"" + date + "\"")
                                .orElse(""));
    }

    static String list(List<String> values) {
        return values.stream().map(LockFile::quoted).collect(joining(", ", "[", "]"));
    }

    // A JSON string is a TOML string too.
    static String quoted(String value) {
        return Json.MAPPER.writeValueAsString(value);
    }
}
