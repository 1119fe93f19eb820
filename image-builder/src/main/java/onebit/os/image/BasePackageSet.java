package onebit.os.image;

import java.nio.file.Path;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import onebit.os.base.Io;
import onebit.os.board.Board;
import onebit.os.debian.ExcludedPaths;
import onebit.os.debian.Tools;
import onebit.os.definition.Definition;
import onebit.os.definition.DefinitionFile;
import onebit.os.definition.EngineKind;
import onebit.os.engine.Engine;
import onebit.os.pins.AptRequest;
import onebit.os.toml.Located;
import onebit.os.toml.TomlTable;
import onebit.os.tree.Globs;

/** What every image has, from base.toml and the board. */
public record BasePackageSet(
        List<String> packages,
        List<String> retired,
        List<String> kernel,
        List<String> dkms,
        List<String> cmdline,
        List<String> drop,
        List<String> keep,
        List<Located> initrdModules,
        List<Located> modules,
        List<Located> generalModules,
        List<Located> firmware,
        SortedMap<String, Integer> ids) {
    public static final BasePackageSet SET = read(Board.BUILT_IN);

    private static BasePackageSet read(Board board) {
        var table = TomlTable.parse(Path.of("the base set"), Io.resource(BasePackageSet.class, "base.toml"));
        var any = TomlTable.Form.ANY;
        return new BasePackageSet(
                joined(table.strings("packages", any), board.firmwarePackages()),
                table.strings("retired", any),
                table.strings("kernel", any),
                table.strings("dkms", any),
                joined(table.strings("cmdline", any), board.cmdline()),
                joined(table.strings("drop", any), board.drop()),
                table.strings("keep", any),
                builtIn(table.strings("initrd-modules", any)),
                builtIn(joined(table.strings("modules", any), board.modules())),
                builtIn(table.strings("general-modules", any)),
                builtIn(board.firmware()),
                DefinitionFile.ids(table.table("ids")));
    }

    private static List<String> joined(List<String> first, List<String> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }

    private static List<Located> builtIn(List<String> values) {
        return values.stream().map(value -> new Located(value, "the base set")).toList();
    }

    /** A base list with a definition's additions, less the entries that it takes out with a leading minus. */
    static List<Located> adjusted(List<Located> base, List<Located> own) {
        var changes = Located.values(own);
        return Stream.concat(base.stream(), own.stream())
                .filter(entry -> !entry.value().startsWith("-") && !changes.contains("-" + entry.value()))
                .toList();
    }

    /** What a lock for this definition is resolved from: a set for each engine, and one for each kind of tool. */
    public AptRequest request(Definition definition) {
        var sets = new TreeMap<String, List<String>>();
        var forDkms = Dkms.namedIn(definition);
        var named = Located.values(definition.image().packages()).stream()
                .filter(name -> !forDkms.contains(name))
                .toList();
        boolean debiansKernel = definition.image().kernel().isEmpty();
        for (var engine : EngineKind.values()) {
            sets.put(
                    engine.toString(),
                    sorted(
                            packages,
                            debiansKernel ? kernel : List.of(),
                            Engine.of(engine).packages(),
                            named));
        }
        if (!forDkms.isEmpty()) {
            sets.put(
                    Dkms.SET,
                    sorted(
                            dkms,
                            forDkms,
                            debiansKernel ? joined(kernel, List.of("linux-headers-KERNEL")) : List.of(),
                            Located.values(definition.image().kernel())));
        }
        for (var tools : Tools.values()) {
            sets.put(
                    tools.setName(),
                    sorted(
                            tools.packages(),
                            tools.optional(),
                            tools == Tools.ENGINE ? definition.hrx().buildPackages() : List.of()));
        }
        return new AptRequest(definition.image().suite(), definition.image().components(), sets);
    }

    /**
     * The requested package names that depend on the definition. They include Debian's Linux kernel, since a definition
     * can replace it.
     */
    List<String> chosenBy(Definition definition) {
        return sorted(
                kernel,
                Located.values(definition.image().packages()),
                definition.hrx().buildPackages());
    }

    ExcludedPaths trim(Definition definition) {
        var named = Located.values(definition.image().packages());
        return new ExcludedPaths(
                // The UKI has the kernel, so the root needs no copy of what `make bindeb-pkg` puts in /boot.
                new Globs(sorted(drop, definition.image().drop(), List.of("/boot/{System.map,vmlinuz}-*"))),
                new Globs(sorted(keep, definition.image().keep())),
                // A firmware package that the user names is kept whole.
                Board.BUILT_IN.firmwarePackages().stream()
                        .filter(name -> !named.contains(name))
                        .toList());
    }

    SortedMap<String, Integer> ids(Definition definition) {
        var all = new TreeMap<>(definition.ids());
        all.putAll(ids);
        return all;
    }

    @SafeVarargs
    private static List<String> sorted(List<String>... lists) {
        var all = new TreeSet<String>();
        for (var list : lists) {
            all.addAll(list);
        }
        return List.copyOf(all);
    }
}
