package onebit.os.release.notes;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import onebit.os.base.Difference;
import onebit.os.base.Json;
import onebit.os.channel.Manifest;
import onebit.os.channel.ReleaseName;
import onebit.os.channel.ReleaseSummary;
import onebit.os.debian.Mirror;
import onebit.os.format.Uki;
import onebit.os.image.DiskImage;
import onebit.os.image.Project;
import onebit.os.image.report.ImageDiff;
import onebit.os.image.report.SourcePackage;
import onebit.os.profile.BoxProfile;
import onebit.os.release.EarlierReleases;
import onebit.os.store.Store;
import onebit.os.tree.Content;
import onebit.os.tree.Globs;
import onebit.os.tree.Tree;

/** Writes a release's notes and summary: how it differs from each release that boxes are likely to run. */
public final class Notes {
    /** These name the image's version, or repeat the list of packages. */
    private static final Globs DIFFER_ANYWAY = Globs.of(
            Manifest.PATH,
            BoxProfile.PATH,
            "/usr/lib/os-release",
            "/usr/lib/systemd/dnssd/1bit-os.dnssd",
            SourcePackage.DPKG + "/**");

    /** These files come from packages too, but dpkg's file lists omit them. */
    private static final Globs NOT_LISTED = Globs.of("/usr/lib/{modules,firmware}/**");

    private final Histories histories;
    private final SourceChanges sources;

    /** The project supplies the commits and the changelogs. */
    public Notes(Project project, Store store, Mirror mirror) {
        histories = new Histories(project.definition(), store, mirror.offline());
        sources = new SourceChanges(project.packages(store, mirror));
    }

    public void write(DiskImage image, List<EarlierReleases.Fetched> earlier, Path folder) throws IOException {
        var all = earlier.isEmpty() ? List.<Changes>of() : compare(earlier, image);
        var name = ReleaseName.of(image.manifest());
        var now = Instant.now().truncatedTo(ChronoUnit.SECONDS);
        var summary = new ReleaseSummary(
                now.toString(),
                histories.head(),
                all.stream()
                        .map(changes -> new ReleaseSummary.Since(changes.since(), changes.summary()))
                        .toList());
        Files.writeString(
                folder.resolve(name.file(ReleaseName.NOTES)),
                NotesText.of(image, LocalDate.ofInstant(now, ZoneOffset.UTC), all));
        Files.writeString(folder.resolve(name.file(ReleaseName.SUMMARY)), Json.pretty(summary));
    }

    private List<Changes> compare(List<EarlierReleases.Fetched> earlier, DiskImage image) throws IOException {
        return DiskImage.withRootReader(image.file(), reader -> {
            var root = reader.readTreeAsStored();
            var all = new ArrayList<Changes>();
            for (var old : earlier) {
                all.add(old.withRoot(before -> compare(old, before.readTreeAsStored(), image, root)));
            }
            return all;
        });
    }

    private Changes compare(EarlierReleases.Fetched old, Tree oldRoot, DiskImage image, Tree root) throws IOException {
        var oldManifest = Manifest.parse(oldRoot.require(Manifest.PATH).bytes());
        var diff = ImageDiff.between(ImageDiff.Side.of(oldManifest), ImageDiff.Side.of(image.manifest()));
        var settings = new ArrayList<>(diff.image());
        settings.removeIf(one -> one.name().equals("version"));
        settings.addAll(Difference.between(
                ImageDiff.commandLine(Uki.commandLine(Files.readAllBytes(old.file("efi")))),
                ImageDiff.commandLine(image.commandLine())));
        settings.addAll(Difference.between(
                address(old.updateUrl()),
                address(DiskImage.withRootReader(image.file(), EarlierReleases::updateUrlIn))));
        var pins = new ArrayList<Changes.Pin>();
        for (var move : diff.pins()) {
            // The date of Debian's index moves each week, whatever its packages do.
            if (!move.name().equals("debian")) {
                pins.add(new Changes.Pin(move, histories.ofPin(move)));
            }
        }
        return new Changes(
                old.name().version(),
                settings,
                pins,
                histories.ofProject(old.commit()),
                sources.between(
                        SourceChanges.Installed.in(oldManifest, oldRoot),
                        SourceChanges.Installed.in(image.manifest(), root)),
                otherFiles(
                        List.of(oldRoot, root),
                        diff.packages().stream().map(Difference::name).toList()));
    }

    private static Map<String, String> address(Optional<String> url) {
        return Map.of("update address", url.orElse(""));
    }

    private static List<ImageDiff.FileChange> otherFiles(List<Tree> roots, List<String> changedPackages)
            throws IOException {
        var listed = new HashSet<String>();
        for (var root : roots) {
            for (var name : changedPackages) {
                for (var stem : List.of(name, name + ":amd64")) {
                    listed.addAll(root.find("%s/info/%s.list".formatted(SourcePackage.DPKG, stem))
                            .orElse(Content.of(""))
                            .text()
                            .lines()
                            .toList());
                }
            }
        }
        boolean newKernel = changedPackages.stream().anyMatch(Manifest.DebianPackage::isKernelOrFirmware);
        return ImageDiff.files(roots).stream()
                .filter(file -> !listed.contains(file.path()) && !DIFFER_ANYWAY.matches(file.path()))
                .filter(file -> !newKernel || !NOT_LISTED.matches(file.path()))
                .toList();
    }
}
