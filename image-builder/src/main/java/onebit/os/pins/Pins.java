package onebit.os.pins;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Pattern;
import onebit.os.base.BadInput;
import onebit.os.base.Places;
import onebit.os.base.TextFile;
import onebit.os.definition.Definition;
import onebit.os.definition.TomlTable;

/** third_party/pins.toml. A user writes it too, so moving a pin changes its commit and keeps all the rest. */
public record Pins(Path file, String text, SortedMap<PinName, SourcePin> all) {
    public static final String FILE = "third_party/pins.toml";
    public static final TomlTable.Form COMMIT =
            TomlTable.Form.of("\\s*\\p{XDigit}{40}\\s*", "a full commit id of 40 hex digits");

    private static final TomlTable.Form BRANCH =
            TomlTable.Form.of("\\s*(?!.*\\.\\.)\\w[\\w.+/-]*\\s*", "a branch's name, such as main");
    private static final Pattern REMOTE =
            Pattern.compile("(https?|ssh|git|file)://\\S+|([\\w.-]+@)?[\\w.-]+:(?!//)\\S+");
    private static final Pattern SECRET =
            Pattern.compile("(?is)https?://[^/]*@.*|\\w+://[^/]*:[^/]*@.*|\\w+://.*\\?.*");

    public static Path fileOf(Definition definition) {
        return definition.folder().resolve(FILE);
    }

    public static Pins read(Definition definition) {
        var file = fileOf(definition);
        if (!Files.exists(file)) {
            throw new BadInput(
                    "there are no pins at " + file,
                    "copy them from " + Places.home().resolve(FILE));
        }
        return parse(file, TextFile.read(file));
    }

    public static Pins parse(Path file, String text) {
        var top = TomlTable.parse(file, text);
        top.allowing(PinName.names());
        var all = new TreeMap<PinName, SourcePin>();
        for (var name : PinName.values()) {
            if (top.keys().contains(name.toString())) {
                all.put(name, pin(name, top.table(name.toString()), file));
            } else if (name != PinName.GPU_KERNELS) {
                throw new BadInput(
                        "%s has no pin for %s".formatted(file, name),
                        "add [\"%s\"] with its url, branch and commit".formatted(name));
            }
        }
        return new Pins(file, text, all);
    }

    public SourcePin get(PinName name) {
        var pin = all.get(name);
        if (pin == null) {
            throw new BadInput(
                    "%s has no pin for %s".formatted(file, name), "add [%s] with its url and branch".formatted(name));
        }
        return pin;
    }

    public String commit(PinName name) {
        return get(name)
                .commit()
                .orElseThrow(() -> new BadInput(
                        "%s has no commit in %s, so it is wherever the engine puts it".formatted(name, file),
                        "bump the engine, or give %s a commit of its own".formatted(name)));
    }

    public Pins moved(PinName name, String commit) {
        var lines = text.split("(?<=\n)", -1);
        int line = TomlTable.parse(file, text).table(name.toString()).lineOf("commit");
        lines[line] = lines[line].replaceFirst("(?i)" + commit(name), commit);
        var moved = parse(file, String.join("", lines));
        if (!moved.commit(name).equals(commit)) {
            throw new BadInput(
                    "cannot find the line of %s's commit in %s".formatted(name, file),
                    "write it as commit = \"...\" on a line of its own, under [\"%s\"]".formatted(name));
        }
        return moved;
    }

    public static String normal(String commit) {
        return commit.strip().toLowerCase(Locale.ROOT);
    }

    private static SourcePin pin(PinName name, TomlTable table, Path file) {
        table.allowing("url", "branch", "commit", "follow-engine");
        var commit = name == PinName.GPU_KERNELS
                ? table.string("commit", COMMIT)
                : Optional.of(table.requiredString("commit", COMMIT));
        return new SourcePin(
                name,
                url(table, file),
                table.requiredString("branch", BRANCH).strip().replaceFirst("^refs/heads/", ""),
                commit.map(Pins::normal),
                table.flag("follow-engine", PinName.SUBMODULES.contains(name)));
    }

    private static String url(TomlTable table, Path file) {
        var url = table.requiredString("url", TomlTable.Form.ANY).strip();
        if (SECRET.matcher(url).matches()) {
            throw table.bad(
                    "url",
                    "the url holds a user, password or query, and this file is meant to be committed",
                    "take it out, and put the login in ~/.netrc");
        }
        if (REMOTE.matcher(url).matches()) {
            return url;
        }
        if (url.isEmpty() || url.contains("://") || !url.matches("\\P{Cntrl}+")) {
            throw table.bad("url", "this is not a git address", "give an https or SSH address, or a folder");
        }
        // Relative to the definition, as all other paths are.
        return file.toAbsolutePath()
                .resolveSibling("..")
                .resolve(url)
                .normalize()
                .toString();
    }
}
