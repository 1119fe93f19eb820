package onebit.os.release.weekly;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import onebit.os.base.AtomicFile;
import onebit.os.base.Io;
import onebit.os.base.Progress;
import onebit.os.base.Sha256;
import onebit.os.channel.Channel;
import onebit.os.channel.ReleaseName;
import onebit.os.debian.Mirror;
import onebit.os.debian.Tools;
import onebit.os.image.DiskImage;
import onebit.os.image.Fingerprint;
import onebit.os.image.ImageSource;
import onebit.os.image.Project;
import onebit.os.keys.SigningKeys;
import onebit.os.release.EarlierReleases;
import onebit.os.release.NewRelease;
import onebit.os.release.Promotion;
import onebit.os.release.ReleaseMaker;
import onebit.os.release.SignedRelease;
import onebit.os.release.Target;
import onebit.os.release.notes.Notes;
import onebit.os.sandbox.Toolbox;
import onebit.os.store.Store;

/** The job's steps for one image that are not commands of their own. Each runs in a child of the guard. */
record ImageSteps(Settings settings, Workspace workspace, Settings.Image image, Store store, SigningKeys keys) {
    private static final String INPUTS = "inputs";

    /**
     * Compares the build's inputs with the newest release's, not the channel's, so that a withdrawn release is not
     * published again.
     */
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
        try {
            return Sha256.of(inputs.getBytes(UTF_8))
                    .equals(target.checksums(release).files().get(release.file(INPUTS)));
        } catch (NoSuchFileException _) {
            return false;
        }
    }

    void sign() throws IOException {
        var targets =
                image.targets().stream().map(target -> target.publishing(keys)).toList();
        var release = NewRelease.checked(DiskImage.read(workspace.built(image)), targets, settings.channel(), store);
        var folder = workspace.release(image);
        Io.deleteTree(folder);
        Files.copy(
                workspace.of(image, INPUTS),
                Files.createDirectories(folder).resolve(release.name().file(INPUTS)));
        release.make(maker(), new Notes(project(), store, mirror()), folder);
    }

    void testUpdates(Path serialLog) throws IOException {
        var release = SignedRelease.read(workspace.release(image), keys);
        var successor = store.scratchFolder();
        var parts = ReleaseName.PARTS.stream()
                .collect(Collectors.toMap(
                        part -> part,
                        part -> release.folder().resolve(release.name().file(part))));
        maker().make(
                        DiskImage.read(workspace.successor(image)),
                        List.of(new EarlierReleases.Fetched(release.name(), parts)),
                        successor);
        var stable = stableDisk(release.name());
        new UpdateCheck(store, toolbox(Tools.VM), keys, serialLog)
                .run(stable, workspace.built(image), release, SignedRelease.read(successor, keys));
    }

    /** Unpacks the stable release's disk image, and leaves it in the workspace for the gate. */
    private Optional<Path> stableDisk(ReleaseName name) throws IOException {
        boolean hasStable = false;
        for (var target : targets()) {
            hasStable |= target.current(name, Channel.STABLE).isPresent();
            var packed = new EarlierReleases(store).diskOn(Channel.STABLE, name, target);
            if (packed.isPresent()) {
                var raw = ImageSource.rawFile(packed.orElseThrow().toString(), Optional.empty(), () -> store);
                return Optional.of(Files.move(raw, workspace.stable(image), StandardCopyOption.REPLACE_EXISTING));
            }
        }
        Progress.remark(
                hasStable
                        ? "The update from stable did not run: that release's disk image is damaged."
                        : "The update from stable did not run: it has no stable release.");
        return Optional.empty();
    }

    void publish() throws IOException {
        var release = SignedRelease.read(workspace.release(image), keys);
        for (var target : image.targets()) {
            target.publishing(keys).publish(release, settings.channel(), Promotion.Evidence.NONE);
            Progress.step("Published and verified %s at %s".formatted(release.name(), target.open()));
        }
    }

    void prune() throws IOException {
        var name = SignedRelease.read(workspace.release(image), keys).name();
        for (var target : image.targets()) {
            target.publishing(keys).prune(name, settings.keep());
        }
    }

    private static Mirror mirror() throws IOException {
        return Mirror.choose(Optional.empty(), false);
    }

    private List<Target> targets() {
        return image.targets().stream().map(TargetSettings::open).toList();
    }

    private Project project() {
        return Project.read(workspace.definition(image));
    }

    private Toolbox toolbox(Tools tools) throws IOException {
        return project().packages(store, mirror()).toolbox(tools);
    }

    private ReleaseMaker maker() throws IOException {
        return new ReleaseMaker(store, toolbox(Tools.RELEASE), keys);
    }
}
