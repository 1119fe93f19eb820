package onebit.os.image;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import onebit.os.base.Text;
import onebit.os.base.Workers;
import onebit.os.format.Compression;
import onebit.os.format.Elf;
import onebit.os.sandbox.Toolbox;
import onebit.os.toml.Located;
import onebit.os.tree.Content;
import onebit.os.tree.Globs;
import onebit.os.tree.HostFolder;
import onebit.os.tree.Tree;
import onebit.os.tree.TreePath;
import org.apache.commons.lang3.StringUtils;

/** The modules that a kernel's packages hold, from which an image takes some with all that they depend on. */
final class Modules {
    private static final Pattern MODULE_FILE = Pattern.compile(".*/([^/]+)\\.ko(\\.[a-z]+)?");
    private static final List<String> LISTS = List.of("modules.builtin", "modules.builtin.modinfo", "modules.order");

    private final Tree shipped;
    private final String folder;
    private final NavigableMap<String, String> paths = new TreeMap<>();
    private final Set<String> builtIn;
    private final Map<String, Module> opened = new ConcurrentHashMap<>();
    private final Path scratch;

    private record Module(Content plain, List<String> needs) {}

    Modules(Tree shipped, String folder, Path scratch) throws IOException {
        this.shipped = shipped;
        this.folder = folder;
        this.scratch = scratch;
        // In path order, updates/ comes after kernel/ and wins, as it does for depmod.
        shipped.below(folder).keySet().forEach(path -> nameOf(path).ifPresent(name -> paths.put(name, path)));
        builtIn = shipped.require(folder + "/modules.builtin")
                .text()
                .lines()
                .flatMap(line -> nameOf(line).stream())
                .collect(Collectors.toSet());
    }

    /** Modules that a package adds to the Linux kernel's own. Whoever installed that package wants them. */
    List<Located> outOfTree() {
        return paths.entrySet().stream()
                .filter(module -> !module.getValue().startsWith(folder + "/kernel/"))
                .map(module -> new Located(module.getKey(), module.getValue()))
                .toList();
    }

    /**
     * The chosen modules with depmod's indexes. They are uncompressed, since the root and the initrd compress them
     * anyway.
     */
    Tree choose(List<Located> wanted, Toolbox tools) throws IOException {
        var tree = Tree.builder();
        var seen = new HashSet<String>();
        var pending = wanted.stream().flatMap(entry -> namesFor(entry).stream()).toList();
        while (!pending.isEmpty()) {
            var names = pending.stream()
                    .filter(paths::containsKey)
                    .filter(seen::add)
                    .toList();
            var modules = Workers.perCore().map(names, this::open);
            for (int i = 0; i < names.size(); i++) {
                tree.file(
                        StringUtils.substringBeforeLast(paths.get(names.get(i)), ".ko") + ".ko",
                        modules.get(i).plain());
            }
            pending =
                    modules.stream().flatMap(module -> module.needs().stream()).toList();
        }
        LISTS.forEach(list -> tree.file(folder + "/" + list, shipped.require(folder + "/" + list)));
        var work = Files.createTempDirectory(scratch, "depmod");
        HostFolder.write(tree.symlink("/lib", "usr/lib").build(), work);
        tools.sandbox().writable(work, "/work").run("depmod", "--basedir", "/work", TreePath.name(folder));
        return HostFolder.read(work).edit().remove("/lib").build();
    }

    boolean has(Located module) {
        return paths.containsKey(normal(module.value())) || !matching(module).isEmpty();
    }

    private List<String> matching(Located entry) {
        var pattern = Globs.of(folder + "/kernel/" + entry.value());
        return paths.entrySet().stream()
                .filter(module -> pattern.matches(module.getValue()))
                .map(Map.Entry::getKey)
                .toList();
    }

    private List<String> namesFor(Located entry) {
        var name = normal(entry.value());
        if (paths.containsKey(name) || builtIn.contains(name)) {
            return List.of(name);
        }
        var matches = matching(entry);
        if (matches.isEmpty()) {
            throw entry.bad(
                    "the kernel %s has no module %s".formatted(TreePath.name(folder), entry.value()),
                    Text.nearest(name, paths.keySet())
                                    .map(nearest -> "did you mean " + nearest + "? If not, ")
                                    .orElse("")
                            + "leave it out; \"-%s\" in `modules` takes it out of the base set"
                                    .formatted(entry.value()));
        }
        return matches;
    }

    private Module open(String name) throws IOException {
        var module = opened.get(name);
        if (module == null) {
            var path = requireNonNull(paths.get(name));
            try (var in = Compression.open(path, shipped.require(path).open())) {
                var bytes = in.readAllBytes();
                module = new Module(Content.of(bytes), needs(Elf.of(bytes)));
            }
            opened.put(name, module);
        }
        return module;
    }

    // Words such as "pre:" name no module, and drop out later.
    private static List<String> needs(Elf module) throws IOException {
        var info = UTF_8.decode(module.section(".modinfo").orElse(ByteBuffer.allocate(0)))
                .toString();
        return Arrays.stream(StringUtils.split(info, '\0'))
                .filter(field -> field.matches("(depends|softdep|weakdep)=.*"))
                .flatMap(field -> Arrays.stream(StringUtils.split(StringUtils.substringAfter(field, '='), ", ")))
                .map(Modules::normal)
                .toList();
    }

    private static Optional<String> nameOf(String path) {
        var file = MODULE_FILE.matcher(path);
        return file.matches() ? Optional.of(normal(file.group(1))) : Optional.empty();
    }

    private static String normal(String name) {
        return name.replace('-', '_');
    }
}
