package onebit.os.box;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import onebit.os.api.UpdateRequest.Result;
import onebit.os.api.UpdateRequest.State;
import onebit.os.api.UpdateStatus;
import onebit.os.base.BadInput;
import onebit.os.base.Failed;
import onebit.os.base.Progress;
import onebit.os.base.Task;
import onebit.os.base.Text;
import onebit.os.base.TextFile;
import onebit.os.channel.ReleaseName;
import onebit.os.crypto.Checksums;
import onebit.os.settings.Setting;
import onebit.os.settings.SettingsChange;

/** Updates a box, from its channel or from a release at hand. The box itself checks every signature and file. */
public record Updates(Box box) {
    /** A release's folder on this host. */
    public record Release(Path folder, ReleaseName name) {
        public static Release in(Path folder) {
            var sums = folder.resolve(Checksums.NAME);
            var name = Files.isRegularFile(sums) && Files.isRegularFile(folder.resolve(Checksums.SIGNATURE))
                    ? ReleaseName.in(Checksums.parse(TextFile.read(sums)))
                    : Optional.<ReleaseName>empty();
            return new Release(
                    folder,
                    name.orElseThrow(() -> new BadInput(
                            folder + " is not a signed release",
                            "name the folder that holds SHA256SUMS, SHA256SUMS.gpg and the release's files")));
        }
    }

    /** The way to update the box's running version, and the status that the box reported that way. */
    private record Contact(UpdatePath path, UpdateStatus status) {}

    public Result fromChannel() throws IOException {
        return unlessOlder(contact().path().fromChannel());
    }

    public Result push(Release release) throws IOException {
        var contact = contact();
        var name = release.name();
        // The small files go first, so that a release which the box refuses costs no long transfer.
        var wanted = Stream.concat(
                        Stream.of(
                                Checksums.NAME,
                                Checksums.SIGNATURE,
                                name.file(ReleaseName.NOTES),
                                name.file(ReleaseName.SUMMARY)),
                        ReleaseName.PARTS.stream()
                                .map(part -> name.patch(part, contact.status().running())))
                .toList();
        var unsent = new ArrayList<>(ReleaseName.PARTS.stream().map(name::file).toList());
        while (true) {
            send(contact.path(), release.folder(), wanted);
            var result = contact.path().fromStaging(name);
            if (result.state() != State.NEEDS_FILES) {
                return unlessOlder(result);
            }
            wanted = result.missing();
            if (!unsent.containsAll(wanted) || !unsent.removeAll(wanted)) {
                throw new Failed(result.text(), "the folder's copy is missing or damaged; fetch the release again");
            }
        }
    }

    /** Sets `hold` under [update], and returns what to tell the operator. */
    public String hold(boolean held) throws IOException {
        var settings = new Reconfiguration(box);
        var change = held
                ? new SettingsChange(Map.of(Setting.UPDATE_HOLD, "true"))
                : SettingsChange.NONE.unsetting(Setting.UPDATE_HOLD.key());
        settings.apply(change, settings.plan(change), _ -> {});
        return held
                ? "The box is held on version %s.".formatted(contact().status().running())
                : "The box takes updates again.";
    }

    /**
     * Throws if the box has rolled this version back. Otherwise a second rolling update would skip the box that stopped
     * the first, and continue with the same version.
     */
    public void requireNotRolledBack(String version) throws IOException {
        var status = contact().status();
        for (var refused : status.refused()) {
            if (refused.version().equals(version) && !version.equals(status.running())) {
                throw new Failed(
                        refused.inWords(), "withdraw that release, or leave this box out to go on with the others");
            }
        }
    }

    /** Restarts the box if a version waits for that, and returns the version. */
    public Optional<String> restart() throws IOException {
        return restart(contact().path());
    }

    /** Returns what to tell the operator once the new version is good, or nothing if no version waits. */
    public Optional<String> restartAndAwaitVerdict() throws IOException {
        var before = contact();
        var version = restart(before.path());
        if (version.isPresent()) {
            new VerdictWait(box.host(), () -> contact().status(), InstantSource.system(), Task::sleep)
                    .await(version.orElseThrow(), before.status().boot());
        }
        return version.map("Version %s has passed its trial."::formatted);
    }

    private Optional<String> restart(UpdatePath path) throws IOException {
        var result = path.restart();
        return Optional.of(result.version()).filter(_ -> result.state() == State.WAITING);
    }

    private Contact contact() throws IOException {
        UpdatePath path = new UpdatePath.Agent(box);
        try {
            return new Contact(path, path.status());
        } catch (Box.HasNoAgent _) {
            path = new OldBox(box.ssh());
            return new Contact(path, path.status());
        }
    }

    private void send(UpdatePath path, Path folder, List<String> names) throws IOException {
        var files =
                names.stream().map(folder::resolve).filter(Files::isRegularFile).toList();
        try (var meter = Progress.meter(
                box.host() + ": sending " + Text.count(files.size(), "file"),
                files.stream().mapToLong(file -> file.toFile().length()).sum())) {
            for (var file : files) {
                path.put(file, meter);
            }
        }
    }

    private static Result unlessOlder(Result result) {
        if (result.state() == State.OLDER) {
            throw new BadInput(
                    result.text(), "a box takes only newer versions; `rollback` goes back to the one before");
        }
        return result;
    }
}
