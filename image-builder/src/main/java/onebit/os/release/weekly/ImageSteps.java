package onebit.os.release.weekly;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import onebit.os.base.AtomicFile;
import onebit.os.base.Io;
import onebit.os.base.Progress;
import onebit.os.base.Sha256;
import onebit.os.channel.Channel;
import onebit.os.channel.ReleaseName;
import onebit.os.crypto.Checksums;
import onebit.os.debian.Mirror;
import onebit.os.debian.Tools;
import onebit.os.image.DiskImage;
import onebit.os.image.Fingerprint;
import onebit.os.image.Keys;
import onebit.os.image.Project;
import onebit.os.release.Notes;
import onebit.os.release.ReleaseMaker;
import onebit.os.release.SignedRelease;
import onebit.os.release.Site;
import onebit.os.release.Target;
import onebit.os.sandbox.Toolbox;
import onebit.os.store.Store;

/** The job's steps for one image that are not commands of their own. Each runs in a child of the guard. */
record ImageSteps(Settings settings, Workspace workspace, Settings.Image image, Store store, Keys keys) {
    private static final String INPUTS = "inputs";

    /** With the newest release, not the channel's: one that was withdrawn must not come out again. */
    void compare() throws IOException {
        var manifest = DiskImage.read(workspace.built(image)).manifest();
        var inputs = Fingerprint.of(project(), manifest, keys, store) + "\n";
        AtomicFile.writeString(workspace.of(image, INPUTS), inputs);
        var version = "";
        for (var target : targets()) {
            var newest = target.releasesOf(ReleaseName.of(manifest)).stream().findFirst();
            if (newest.isEmpty() || !hasInputs(target, newest.orElseThrow(), inputs)) {
                return;
            }
            version = newest.orElseThrow().version();
        }
        AtomicFile.writeString(workspace.unchanged(image), version);
    }

    private static boolean hasInputs(Target target, ReleaseName release, String inputs) throws IOException {
        return Sha256.of(inputs.getBytes(UTF_8))
                .equals(Checksums.parse(new String(target.read(release, Checksums.NAME), UTF_8))
                        .files()
                        .get(release.file(INPUTS)));
    }

    void sign() throws IOException {
        var built = DiskImage.read(workspace.built(image));
        ReleaseMaker.requireReleasable(built, keys);
        var name = ReleaseName.of(built.manifest());
        var earlier = new LinkedHashMap<ReleaseName, ReleaseMaker.Earlier>();
        for (var target : targets()) {
            for (var channel : Channel.NAMES) {
                var current = target.current(name, channel).orElse(null);
                if (current != null && !earlier.containsKey(current)) {
                    var endings = Stream.concat(ReleaseName.PARTS.stream(), Stream.of(ReleaseName.MANIFEST))
                            .toList();
                    earlier.put(current, new ReleaseMaker.Earlier(current, fetch(target, current, endings)));
                }
            }
        }
        var folder = workspace.release(image);
        Io.deleteTree(folder);
        Files.copy(workspace.of(image, INPUTS), Files.createDirectories(folder).resolve(name.file(INPUTS)));
        var all = List.copyOf(earlier.values());
        maker().make(built, all, Notes.of(built, all), folder);
        var release = SignedRelease.read(folder, keys);
        for (var target : image.targets()) {
            target.publishing(keys).requireAcceptable(release);
        }
    }

    void testUpdates(Path serialLog) throws IOException {
        var release = SignedRelease.read(workspace.release(image), keys);
        var successor = store.scratchFolder();
        maker().make(
                        DiskImage.read(workspace.successor(image)),
                        List.of(new ReleaseMaker.Earlier(release.name(), release.folder())),
                        "",
                        successor);
        new UpdateTrial(store, toolbox(Tools.VM), serialLog)
                .run(
                        stableDisk(release.name()).orElse(workspace.built(image)),
                        release,
                        SignedRelease.read(successor, keys));
    }

    private Optional<Path> stableDisk(ReleaseName name) throws IOException {
        for (var target : targets()) {
            var stable = target.current(name, Channel.STABLE).orElse(null);
            if (stable != null) {
                var disk = store.scratchFolder().resolve("stable.raw");
                try (var in =
                        new com.github.luben.zstd.ZstdInputStream(target.open(stable, stable.file(ReleaseName.DISK)))) {
                    Io.copySparsely(in, disk, 0);
                }
                return Optional.of(disk);
            }
        }
        AtomicFile.writeString(workspace.of(image, WeeklyJob.NO_STABLE), "");
        return Optional.empty();
    }

    void publish() throws IOException {
        var release = SignedRelease.read(workspace.release(image), keys);
        for (var target : image.targets()) {
            target.publishing(keys).publish(release);
            Progress.step("Published and verified %s at %s".formatted(release.name(), target.open()));
        }
    }

    void prune() throws IOException {
        var name = SignedRelease.read(workspace.release(image), keys).name();
        for (var target : image.targets()) {
            target.publishing(keys).prune(name, settings.keep());
        }
    }

    private Path fetch(Target target, ReleaseName release, List<String> endings) throws IOException {
        if (target instanceof Site site) {
            return site.folderOf(release);
        }
        var folder = store.scratchFolder();
        for (var ending : endings) {
            try (var in = target.open(release, release.file(ending))) {
                Files.copy(in, folder.resolve(release.file(ending)));
            }
        }
        return folder;
    }

    private List<Target> targets() {
        return image.targets().stream().map(TargetSettings::open).toList();
    }

    private Project project() {
        return Project.read(workspace.definition(image));
    }

    private Toolbox toolbox(Tools tools) throws IOException {
        return project().packages(store, Mirror.choose(Optional.empty(), false)).toolbox(tools);
    }

    private ReleaseMaker maker() throws IOException {
        return new ReleaseMaker(store, toolbox(Tools.RELEASE), keys);
    }
}
