package onebit.os.engine;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import onebit.os.base.Json;
import onebit.os.base.Malformed;
import onebit.os.base.Sha256;
import onebit.os.format.Linkage;
import onebit.os.store.CacheKey;
import onebit.os.store.Store;
import onebit.os.tree.Content;
import onebit.os.tree.Globs;
import onebit.os.tree.Tree;
import onebit.os.tree.TreePath;
import org.jspecify.annotations.Nullable;

/** Finds the programs and libraries of a root that its own loader could not start. Nothing of the host is looked at. */
final class LinkCheck {
    private static final List<String> BUILT_IN_PATH = List.of("/usr/lib/x86_64-linux-gnu", "/usr/lib");
    private static final Globs NOT_FOR_THE_LOADER = Globs.of("/usr/lib/{debug,firmware,modules}/**");

    private final Tree root;
    private final List<String> systemPath = new ArrayList<>();
    private final Map<Sha256, Optional<Linkage>> known = new HashMap<>();
    private final List<String> faults = new ArrayList<>();

    /** A file's linkage as it is cached. It is null for a file that is not a program or library. */
    record Entry(Sha256 file, @Nullable Linkage linkage) {}

    private LinkCheck(Tree root) throws IOException {
        this.root = root;
        for (var path : root.below("/etc/ld.so.conf.d").keySet()) {
            root.find(path)
                    .orElse(Content.of(""))
                    .text()
                    .lines()
                    .map(String::strip)
                    .filter(line -> line.startsWith("/"))
                    .forEach(systemPath::add);
        }
        systemPath.addAll(BUILT_IN_PATH);
    }

    /** {@code parts} are trees that the root is made of and that seldom change: each is read only once. */
    static List<String> faultsIn(Tree root, List<Tree> parts, Store store) throws IOException {
        var check = new LinkCheck(root);
        for (var part : parts) {
            var stored = store.blob(
                    CacheKey.of("linkage", LinkCheck.class, part),
                    out -> out.write(Json.MAPPER.writeValueAsBytes(readAll(part))));
            for (var entry : Json.MAPPER.readValue(stored.bytes(), Entry[].class)) {
                check.known.put(entry.file(), Optional.ofNullable(entry.linkage()));
            }
        }
        for (var file : root.files().entrySet()) {
            if (!NOT_FOR_THE_LOADER.matches(file.getKey())) {
                check.examine(file.getKey(), file.getValue());
            }
        }
        return check.faults;
    }

    private static List<Entry> readAll(Tree part) throws IOException {
        var entries = new ArrayList<Entry>();
        for (var file : part.files().values()) {
            try {
                entries.add(new Entry(file.sha256(), Linkage.of(file).orElse(null)));
            } catch (Malformed _) {
                // examine() hits the same error later, and reports it with the file's path.
            }
        }
        return entries;
    }

    private void examine(String path, Content file) throws IOException {
        try {
            var linkage = linkageOf(file);
            if (linkage.isPresent()) {
                for (var library : linkage.orElseThrow().libraries()) {
                    examineNeed(path, linkage.orElseThrow(), library);
                }
            }
        } catch (Malformed e) {
            faults.add("%s cannot be checked: %s".formatted(path, e.getMessage()));
        }
    }

    private void examineNeed(String path, Linkage linkage, String library) throws IOException {
        var found = locate(path, linkage, library);
        if (found.isEmpty()) {
            found = loadedAlongside(path, library);
        }
        if (found.isEmpty()) {
            faults.add("%s needs %s, which the image lacks".formatted(path, library));
            return;
        }
        var provider = found.orElseThrow();
        var defined = linkageOf(root.require(provider)).orElseThrow().definedVersions();
        linkage.neededVersions().getOrDefault(library, List.of()).stream()
                .filter(version -> !defined.contains(version))
                .forEach(version -> faults.add(
                        "%s needs the symbol version %s, which %s lacks".formatted(path, version, provider)));
    }

    private Optional<String> locate(String path, Linkage linkage, String library) throws IOException {
        for (var candidate : candidates(path, linkage, library)) {
            var file = root.find(candidate);
            if (file.isPresent() && linkageOf(file.orElseThrow()).isPresent()) {
                return Optional.of(root.resolve(candidate));
            }
        }
        return Optional.empty();
    }

    /**
     * Finds the library through a program that loads both it and this file. The loader does not search for a library
     * that is already loaded, and systemd's own libraries rely on that.
     */
    private Optional<String> loadedAlongside(String path, String library) throws IOException {
        for (var user : root.files().entrySet()) {
            var linkage = known.getOrDefault(user.getValue().sha256(), Optional.empty())
                    .filter(one -> one.libraries().containsAll(List.of(library, TreePath.name(path))));
            if (linkage.isPresent()
                    && locate(user.getKey(), linkage.orElseThrow(), TreePath.name(path))
                            .equals(Optional.of(path))) {
                return locate(user.getKey(), linkage.orElseThrow(), library);
            }
        }
        return Optional.empty();
    }

    private List<String> candidates(String path, Linkage linkage, String library) {
        if (library.contains("/")) {
            return List.of(library);
        }
        var engine = path.startsWith(HrxEngine.HOME + "/") ? List.of(HrxEngine.LIBRARIES) : List.<String>of();
        // Java's launcher loads libjvm.so from the server/ folder before any library that needs it.
        var jvm = library.equals("libjvm.so") ? List.of("$ORIGIN/server") : List.<String>of();
        return Stream.of(engine, jvm, linkage.searchPath(), systemPath)
                .flatMap(List::stream)
                .map(folder -> folder.replace("${ORIGIN}", "$ORIGIN").replace("$ORIGIN", TreePath.parent(path)) + "/"
                        + library)
                .toList();
    }

    private Optional<Linkage> linkageOf(Content file) throws IOException {
        if (!known.containsKey(file.sha256())) {
            known.put(file.sha256(), Linkage.of(file));
        }
        return requireNonNull(known.get(file.sha256()));
    }
}
