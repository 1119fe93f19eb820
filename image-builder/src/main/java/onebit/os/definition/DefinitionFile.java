package onebit.os.definition;

import java.net.URL;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import onebit.os.channel.UpdateAddress;
import onebit.os.toml.Located;
import onebit.os.toml.TomlTable;
import onebit.os.toml.TomlTable.Form;

/** Reads a {@link Definition}, refusing any value that is not safe to put in a unit, a label or a command line. */
public final class DefinitionFile {
    private static final Form NAME = Form.of(
            "[a-z0-9]([a-z0-9-]{0,38}[a-z0-9])?",
            "up to 40 lower-case letters, digits and inner hyphens; it is also the host name");
    private static final Form WORD = Form.of("[a-z][a-z0-9-]{0,39}", "a lower-case name, such as forky or main");
    private static final Form PACKAGE = Form.of(
            "[a-z0-9][a-z0-9+.-]*[a-z0-9+]|[^\\p{Cntrl}]+\\.deb",
            "one Debian package name in lower case, or the path of a .deb file");
    private static final Form DEB = Form.of("[^\\p{Cntrl}]+\\.deb", "the path of a .deb file");
    static final Form PATH = Form.of("[^\\p{Cntrl}\\\\]+", "a path with forward slashes");
    private static final Form IMAGE_PATH = Form.of("/[^\\p{Cntrl}]*", "a path in the image, starting with /");
    private static final Form KERNEL_ARGUMENT = Form.of(
            "(?!(roothash|1bit\\.root[^=]*)=)([!#-~]|\"[ !#-~]*\")+",
            "one kernel argument in ASCII for each list item, with any space inside double quotes; roothash and 1bit.root* are the builder's");
    private static final Form URL = Form.of(
            UpdateAddress.FORM.pattern(),
            "an http or https address with no query; in a login, write a character such as @ or / as %40 or %2F");
    private static final Form MODE = Form.of("0?[0-7]{3,4}", "an octal mode in quotes, such as \"0640\"");
    private static final Form OWNER = Form.of("[\\w.-]+:[\\w.-]+", "USER:GROUP, by name or number");

    private DefinitionFile() {}

    public static Definition read(Path file) {
        var top = TomlTable.read(file).allowing("image", "engine", "hardware", "update", "ids", "files", "vars");
        var image = top.table("image")
                .allowing(
                        "name",
                        "suite",
                        "components",
                        "lock",
                        "packages",
                        "kernel",
                        "overlays",
                        "cmdline",
                        "modules",
                        "firmware",
                        "drop",
                        "keep");
        var folder = Objects.requireNonNullElse(file.getParent(), Path.of(""));
        var engine = top.table("engine")
                .allowing("kind", "tarball", "sha256", "toolchain", "build-packages", "private-kernels");
        return new Definition(
                folder,
                folder.resolve(image.string("lock", PATH).orElse(Definition.DEFAULT_LOCK)),
                imageTable(image),
                engine.string("kind", EngineKind.FORM).map(EngineKind::named).orElse(EngineKind.STOCK),
                HrxSettings.read(engine),
                top.table("hardware").allowing("npu").flag("npu", false),
                top.table("update").allowing("url").secret("url", URL).map(UpdateAddress::parse),
                ids(top.table("ids")),
                fileRules(top.table("files")),
                vars(top.table("vars")));
    }

    private static Definition.Image imageTable(TomlTable image) {
        var components = image.strings("components", WORD);
        var kernel = Located.listOf(image, "kernel", DEB);
        return new Definition.Image(
                image.string("name", NAME).orElse("1bit-os"),
                image.string("suite", WORD).orElse("forky"),
                Stream.concat(Stream.of("main", "non-free-firmware"), components.stream())
                        .distinct()
                        .sorted()
                        .toList(),
                Stream.concat(Located.listOf(image, "packages", PACKAGE).stream(), kernel.stream())
                        .toList(),
                kernel,
                Located.listOf(image, "overlays", PATH),
                image.strings("cmdline", KERNEL_ARGUMENT),
                Located.listOf(image, "modules", PATH),
                Located.listOf(image, "firmware", PATH),
                image.strings("drop", IMAGE_PATH),
                image.strings("keep", IMAGE_PATH));
    }

    public static SortedMap<String, Integer> ids(TomlTable table) {
        var ids = new TreeMap<String, Integer>();
        table.keys().forEach(name -> ids.put(name, (int) table.number(name, 101, 59_999)));
        return ids;
    }

    private static List<Definition.FileRule> fileRules(TomlTable files) {
        return files.keys().stream()
                .map(path -> {
                    var rule = files.table(path).allowing("mode", "owner");
                    return new Definition.FileRule(
                            new Located(path, files.where(path)),
                            rule.string("mode", MODE).map(mode -> Integer.parseInt(mode, 8)),
                            rule.string("owner", OWNER));
                })
                .toList();
    }

    private static SortedMap<String, String> vars(TomlTable table) {
        var vars = new TreeMap<String, String>();
        table.keys().forEach(name -> vars.put(name, table.requiredString(name, Form.ANY)));
        return vars;
    }
}
