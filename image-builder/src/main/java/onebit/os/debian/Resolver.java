package onebit.os.debian;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import onebit.os.base.BadInput;
import onebit.os.base.Lazy;
import onebit.os.base.Malformed;
import onebit.os.base.Sha256;
import onebit.os.base.Text;
import onebit.os.base.Workers;
import onebit.os.pins.AptRequest;
import onebit.os.pins.Lock;
import onebit.os.pins.LockedPackage;
import onebit.os.sandbox.Toolbox;
import onebit.os.store.Store;
import onebit.os.toml.Located;

/** Turns a {@link AptRequest} into a {@link Lock}, with the real apt and a signed index. */
public record Resolver(Store store, Mirror mirror, Toolbox aptTools, Optional<Path> keyring) {
    /** A placeholder in a package's name for the suite's current Linux kernel, such as 7.2.12+deb14-amd64. */
    public static final String KERNEL = "KERNEL";

    /** A package that stays as an earlier lock has it, whatever the index offers. */
    public record Kept(LockedPackage locked, Stanza control) {}

    /** {@code passedOver} has the index's version of each kept package, where it differs from the kept one. */
    public record Resolution(Lock lock, Map<String, String> passedOver) {}

    public Lock resolve(AptRequest request, Optional<LocalDate> asOf, List<Located> named, Path localFolder)
            throws IOException {
        return resolve(request, asOf, named, localFolder, List.of()).lock();
    }

    /**
     * Resolves each of the request's sets by itself, against one index.
     *
     * @param named the packages that the user named, so that an error can give their line
     * @param localFolder what the paths of local packages are relative to
     */
    public Resolution resolve(
            AptRequest request, Optional<LocalDate> asOf, List<Located> named, Path localFolder, List<Kept> kept)
            throws IOException {
        var local = localDebs(named, localFolder);
        var keptByHash = new HashMap<Sha256, LockedPackage>();
        for (var one : kept) {
            var locked = one.locked();
            // Give apt the kept package as a local one, so that it resolves all the others around that version.
            local.put(locked.path(), new Apt.LocalDeb(locked.path(), one.control(), locked.size(), locked.sha256()));
            keptByHash.put(locked.sha256(), locked);
        }
        var index = Index.find(mirror, request.suite(), asOf, store.scratchFolder());
        var indexes = new ArrayList<>(List.of(index));
        if (index.isReleased()) {
            indexes.add(Index.find(mirror.security(), request.suite() + "-security", asOf, index.folder()));
        }
        for (var one : indexes) {
            new Workers(request.components().size())
                    .map(request.components(), component -> one.fetchList(component + "/binary-amd64/Packages", store));
        }
        // The snapshot archive finds each package by this date, and a released suite's own index can be months old.
        var date =
                indexes.stream().map(Index::date).max(Comparator.naturalOrder()).orElseThrow();
        var keys = keyring.orElseGet(() -> aptTools.root().resolve(AptTools.KEYRING));
        var apt = Apt.open(aptTools, indexes, request.components(), keys, List.copyOf(local.values()), store);
        indexes.forEach(one -> one.requireValid(asOf));

        var kernel = new Lazy<>(() -> currentKernel(apt, kept));
        var sets = List.copyOf(request.sets().entrySet());
        try {
            var resolved = Workers.perCore()
                    .map(sets, set -> new Conflicts(apt).resolve(forApt(set.getValue(), local, kernel)));
            var packages = union(List.copyOf(request.sets().keySet()), resolved).stream()
                    .map(locked ->
                            keptByHash.getOrDefault(locked.sha256(), locked).inSets(locked.sets()))
                    .toList();
            var passedOver = new TreeMap<String, String>();
            for (var locked : keptByHash.values()) {
                apt.otherVersion(locked).ifPresent(version -> passedOver.put(locked.name(), version));
            }
            return new Resolution(new Lock(request, date, packages), passedOver);
        } catch (Apt.UnknownPackage e) {
            var problem = "%s has no package named %s".formatted(request.suite(), e.name);
            var fix = Text.nearest(e.name, apt.packageNames())
                    .filter(nearest -> !nearest.equals(e.name))
                    .map(nearest -> "did you mean " + nearest + "?")
                    .orElse("check the name, and whether it is in another of Debian's components, such as contrib");
            throw named.stream()
                    .filter(located -> located.value().equals(e.name))
                    .findFirst()
                    .map(located -> located.bad(problem, fix))
                    .orElseGet(() -> new BadInput(problem + ", which 1bit-os needs", "use the default suite"));
        }
    }

    private static Map<String, Apt.LocalDeb> localDebs(List<Located> named, Path folder) throws IOException {
        var debs = new TreeMap<String, Apt.LocalDeb>();
        for (var entry : named) {
            if (entry.value().endsWith(".deb")) {
                var file = folder.resolve(entry.value());
                if (!Files.isRegularFile(file)) {
                    throw entry.bad(
                            "there is no file " + file, "give a local package's path relative to the definition");
                }
                debs.put(
                        entry.value(),
                        new Apt.LocalDeb(entry.value(), control(file), Files.size(file), Sha256.of(file)));
            }
        }
        return debs;
    }

    private static Stanza control(Path file) {
        try {
            var control = Deb.controlOf(file);
            Malformed.unless(
                    control.get("Package").matches("[a-z0-9][a-z0-9+.-]+")
                            && control.get("Version").matches("[\\w.+:~-]+"),
                    "it has no proper name and version");
            Malformed.unless(control.get("Architecture").matches("all|amd64"), "it is not for amd64");
            return control;
        } catch (IOException e) {
            throw Packages.notAPackage(file, e);
        }
    }

    private static List<String> forApt(List<String> names, Map<String, Apt.LocalDeb> local, Lazy<String> kernel)
            throws IOException {
        var result = new ArrayList<String>();
        for (var name : names) {
            var deb = local.get(name);
            if (deb != null) {
                result.add(deb.control().get("Package"));
            } else {
                result.add(name.contains(KERNEL) ? name.replace(KERNEL, kernel.get()) : name);
            }
        }
        return result;
    }

    // The usual linux-image-amd64 would also bring an initramfs generator, which the image has no use for.
    private static String currentKernel(Apt apt, List<Kept> kept) throws IOException {
        var prefix = "linux-base-";
        for (var one : kept) {
            if (one.locked().name().matches(prefix + "\\d.*")) {
                return one.locked().name().substring(prefix.length());
            }
        }
        return apt.show(prefix + "amd64").stream()
                .flatMap(stanza -> stanza.relations("Depends").stream())
                .map(List::getFirst)
                .filter(name -> name.startsWith(prefix))
                .map(name -> name.substring(prefix.length()))
                .findFirst()
                .orElseThrow(() -> new Apt.UnknownPackage(prefix + "amd64"));
    }

    private static List<LockedPackage> union(List<String> setNames, List<List<LockedPackage>> resolved) {
        var setsOf = new TreeMap<LockedPackage, List<String>>(
                Comparator.comparing(LockedPackage::name).thenComparing(LockedPackage::path));
        for (int set = 0; set < setNames.size(); set++) {
            for (var locked : resolved.get(set)) {
                setsOf.computeIfAbsent(locked, _ -> new ArrayList<>()).add(setNames.get(set));
            }
        }
        return setsOf.entrySet().stream()
                .map(entry -> entry.getKey().inSets(entry.getValue()))
                .toList();
    }
}
