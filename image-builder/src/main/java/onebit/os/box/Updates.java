package onebit.os.box;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Stream;
import onebit.os.base.BadInput;
import onebit.os.base.Progress;
import onebit.os.base.Text;
import onebit.os.base.TextFile;
import onebit.os.channel.ReleaseName;
import onebit.os.crypto.Checksums;

/** Updates a box, from its channel or from a release at hand. The box itself checks every signature and file. */
public record Updates(ShellBox box) {
    private static final String STAGING = "/var/lib/1bit/update/staging";
    private static final int NEEDS_A_FILE = 4;

    /** Each returns what the box said. */
    public String fromChannel() throws IOException {
        return box.run(ShellBox.detached("update"));
    }

    public String push(Path folder) throws IOException {
        var release = Files.isRegularFile(folder.resolve(Checksums.NAME))
                        && Files.isRegularFile(folder.resolve(Checksums.SIGNATURE))
                ? ReleaseName.in(Checksums.parse(TextFile.read(folder.resolve(Checksums.NAME))))
                        .orElse(null)
                : null;
        if (release == null) {
            throw new BadInput(
                    folder + " is not a signed release",
                    "name the folder that holds SHA256SUMS, SHA256SUMS.gpg and the release's files");
        }
        var running = box.status().text("version");
        // First only what is small, so that a release which the box refuses costs no long transfer.
        send(
                folder,
                Stream.concat(
                                Stream.of(Checksums.NAME, Checksums.SIGNATURE),
                                ReleaseName.PARTS.stream().map(part -> release.patch(part, running)))
                        .toList());
        var update = ShellBox.detached("update", release.version());
        var said = new StringJoiner("\n");
        try {
            box.attempt(update, _ -> {}, said::add);
            return said.toString();
        } catch (ShellBox.Refusal e) {
            if (e.status != NEEDS_A_FILE) {
                throw box.failure(e);
            }
        }
        send(folder, ReleaseName.PARTS.stream().map(release::file).toList());
        return box.run(update);
    }

    /** Restarts the box if a version waits for that, and says whether one did. */
    public boolean restartIfWaiting() throws IOException {
        boolean waiting = !box.status().text("pending").isEmpty();
        if (waiting) {
            restart();
        }
        return waiting;
    }

    public String rollBack() throws IOException {
        var said = box.run("/usr/libexec/1bit-os/rollback");
        restart();
        return said;
    }

    // A moment later, so that ssh can still report success.
    private void restart() throws IOException {
        box.run("systemd-run --quiet --on-active=1 --timer-property=AccuracySec=100ms systemctl reboot");
    }

    private void send(Path folder, List<String> names) throws IOException {
        var files =
                names.stream().map(folder::resolve).filter(Files::isRegularFile).toList();
        try (var meter = Progress.meter(
                box.host() + ": sending " + Text.count(files.size(), "file"),
                files.stream().mapToLong(file -> file.toFile().length()).sum())) {
            for (var file : files) {
                // Under the update's lock, so that no file changes between its check and its use.
                box.stream(
                        "exec 9>/run/1bit/update.lock; flock 9; mkdir -p %1$s; cd %1$s; rm -f %2$s; cat >%2$s"
                                .formatted(STAGING, file.getFileName()),
                        out -> Files.copy(file, meter.counting(out)),
                        _ -> {});
            }
        }
    }
}
