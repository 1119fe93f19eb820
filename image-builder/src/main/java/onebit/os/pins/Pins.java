package onebit.os.pins;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Pattern;
import onebit.os.base.BadInput;
import onebit.os.base.Places;
import onebit.os.base.TextFile;
import onebit.os.definition.Definition;
import onebit.os.toml.TomlTable;

/** third_party/pins.toml. A user writes it too, so moving a pin changes its commit and tag, and keeps all the rest. */
public record Pins(Path file, String text, SortedMap<PinName, SourcePin> all) {
    public static final String FILE = "third_party/pins.toml";
    public static final TomlTable.Form COMMIT =
            TomlTable.Form.of("\\s*\\p{XDigit}{40}\\s*", "a full commit id of 40 hex digits");

    public static final String HOW_TO_RECORD =
            "run `1bit-os lock pins` with access to the engine's repositories, and commit the result";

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
        var pin = get(name);
        if (pin.awaitsCommit()) {
            throw new BadInput(unrecorded(List.copyOf(all.keySet())).orElseThrow(), HOW_TO_RECORD);
        }
        return pin.commit()
                .orElseThrow(() -> new BadInput(
                        "%s has no commit in %s, so it is wherever the engine puts it".formatted(name, file),
                        "bump the engine, or give %s a commit of its own".formatted(name)));
    }

    /** The commits of the engine and its submodules. */
    public List<String> publicCommits() {
        return List.of(commit(PinName.ENGINE), commit(PinName.LLAMA_CPP), commit(PinName.HRX_SYSTEM));
    }

    /** Says which of these pins await their commits, if any does. */
    public Optional<String> unrecorded(List<PinName> names) {
        var waiting = all.values().stream()
                .filter(pin -> names.contains(pin.name()) && pin.awaitsCommit())
                .map(pin -> pin.name() + pin.tag().map(tag -> " " + tag).orElse(""))
                .toList();
        return waiting.isEmpty()
                ? Optional.empty()
                : Optional.of("%s has no commit yet for %s".formatted(file, String.join(", ", waiting)));
    }

    public Pins moved(PinName name, String commit) {
        return with(get(name).at(commit, Optional.empty()));
    }

    /** With this pin's commit and tag in place of those in the file. */
    public Pins with(SourcePin pin) {
        var edited = parse(file, new PinText(file, text).with(get(pin.name()), pin));
        if (!edited.get(pin.name()).equals(pin)) {
            throw new BadInput(
                    "cannot find where to write %s's commit in %s".formatted(pin.name(), file),
                    "write each key as key = \"...\" on a line of its own, under [\"%s\"]".formatted(pin.name()));
        }
        return edited;
    }

    public static String normal(String commit) {
        return commit.strip().toLowerCase(Locale.ROOT);
    }

    private static SourcePin pin(PinName name, TomlTable table, Path file) {
        table.allowing("url", "branch", "tag", "commit", "follow-engine");
        var url = url(table, file);
        var track = track(table);
        boolean tagged = track instanceof Track.Tag;
        boolean submodule = PinName.SUBMODULES.contains(name);
        boolean follows = table.flag("follow-engine", submodule && !tagged);
        if (follows && tagged) {
            throw table.bad(
                    "follow-engine",
                    "a pin cannot follow both its own tags and the engine",
                    "take out follow-engine, or give a branch in place of the tag");
        }
        var commit = tagged || (follows && submodule) || name == PinName.GPU_KERNELS
                ? table.string("commit", COMMIT)
                : Optional.of(table.requiredString("commit", COMMIT));
        return new SourcePin(name, url, track, commit.map(Pins::normal), follows);
    }

    private static Track track(TomlTable table) {
        var branch = table.string("branch", BRANCH);
        var tag = ReleaseTag.in(table);
        if (branch.isPresent() == tag.isPresent()) {
            throw table.bad(
                    tag.isPresent() ? "tag" : "url",
                    "a pin needs either a branch or a tag, and this has " + (tag.isPresent() ? "both" : "neither"),
                    "give branch = \"main\" to track a branch, or tag = \"v2026.47\" to track the releases");
        }
        return tag.isPresent()
                ? new Track.Tag(tag.orElseThrow())
                : new Track.Branch(branch.orElseThrow().strip().replaceFirst("^refs/heads/", ""));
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
