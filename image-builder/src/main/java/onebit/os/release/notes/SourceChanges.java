package onebit.os.release.notes;

import static java.util.Objects.requireNonNull;

import java.io.EOFException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BinaryOperator;
import java.util.zip.ZipException;
import onebit.os.base.Difference;
import onebit.os.base.Failure;
import onebit.os.base.Progress;
import onebit.os.channel.Manifest;
import onebit.os.debian.Changelog;
import onebit.os.debian.DebianVersions;
import onebit.os.debian.Packages;
import onebit.os.image.report.SourcePackage;
import onebit.os.pins.LockedPackage;
import onebit.os.tree.Tree;

/** Compares the Debian packages of two images by source package, and reads the changelogs of the newer. */
record SourceChanges(Packages packages) {
    /** An image's packages, by their source's name. */
    record Installed(Map<String, List<Manifest.DebianPackage>> binaries, Map<String, String> versions) {
        static Installed in(Manifest manifest, Tree root) throws IOException {
            var sources = SourcePackage.of(manifest, root);
            var installed = new Installed(new TreeMap<>(), new TreeMap<>());
            for (var one : manifest.packages()) {
                var source = requireNonNull(sources.get(one.name()));
                installed
                        .binaries
                        .computeIfAbsent(source.name(), _ -> new ArrayList<>())
                        .add(one);
                // A held package can be older than its siblings.
                installed.versions.merge(source.name(), source.version(), BinaryOperator.minBy(DebianVersions.ORDER));
            }
            return installed;
        }

        List<Manifest.DebianPackage> of(String source) {
            return binaries.getOrDefault(source, List.of());
        }
    }

    List<Changes.Source> between(Installed before, Installed after) throws IOException {
        var names = new TreeSet<>(before.versions().keySet());
        names.addAll(after.versions().keySet());
        var changes = new ArrayList<Changes.Source>();
        for (var name : names) {
            if (!before.of(name).equals(after.of(name))) {
                var from = before.versions().getOrDefault(name, "");
                var to = after.versions().getOrDefault(name, "");
                changes.add(new Changes.Source(
                        new Difference(name, from, to + (to.equals(from) ? ", other binaries" : "")),
                        from.isEmpty() ? Optional.empty() : changelog(after.of(name), from)));
            }
        }
        return changes;
    }

    /** The image has no changelogs, so they come from the packages that the project's lock names. */
    private Optional<Changelog> changelog(List<Manifest.DebianPackage> binaries, String since) throws IOException {
        var hashes = binaries.stream().map(Manifest.DebianPackage::sha256).toList();
        var smallestFirst = packages.lock().packages().stream()
                .filter(locked -> hashes.contains(locked.sha256().hex()))
                .sorted(Comparator.comparingLong(LockedPackage::size))
                .toList();
        for (var locked : smallestFirst) {
            try {
                var changelog = Changelog.of(packages.unpack(locked).runOrAwait(), locked.name(), since);
                if (changelog.isPresent()) {
                    return changelog;
                }
            } catch (Failure | ZipException | EOFException e) {
                Progress.step("The notes lack the changelog of %s: %s".formatted(locked.name(), e.getMessage()));
            }
        }
        return Optional.empty();
    }
}
