package onebit.os.box;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import onebit.os.api.ModelRequest;
import onebit.os.base.BadInput;
import onebit.os.base.Progress;
import onebit.os.base.Text;
import onebit.os.base.TryLater;
import onebit.os.disk.BlockDevice;
import onebit.os.disk.Layout;
import onebit.os.tree.TreePath;
import org.apache.commons.lang3.StringUtils;

/** Copies a box's running system to another of its disks. */
public record Installation(ShellBox box) {
    /** The box's disks, one to a line. */
    public String listDisks() throws IOException {
        var booted = box.status().text("boot-disk");
        return Text.columns(Stream.concat(
                Stream.of(List.of("DISK", "SIZE", "MODEL", "SERIAL", "HOLDS")),
                disks().stream()
                        .map(disk -> List.of(
                                disk.path(),
                                Text.size(disk.size()),
                                disk.model(),
                                serialOf(disk),
                                disk.path().equals(booted) ? "the running system" : disk.contents()))));
    }

    /** Without {@code eraseSerial}, only a disk that has a 1bit OS is accepted, and its data stays. */
    public void install(String name, Optional<String> eraseSerial) throws IOException {
        var status = box.status();
        var path = name.startsWith("/") ? name : "/dev/" + name;
        var disk = disks().stream()
                .filter(one -> one.path().equals(path))
                .findFirst()
                .orElse(null);
        if (disk == null) {
            throw new BadInput(
                    "the box has no disk %s:\n%s".formatted(path, listDisks().stripTrailing()),
                    "name a whole disk from this list");
        }
        if (!status.text("on-trial").isEmpty()) {
            throw new TryLater("the running version is still on trial", "try again when it has been marked good");
        }
        var use = path.equals(status.text("boot-disk")) ? Optional.of("the box is running from it") : disk.use();
        if (use.isPresent()) {
            throw FlashTarget.refusal(Path.of(path), use.orElseThrow(), "name another disk");
        }
        long needed = Layout.MINIMUM_DISK_SIZE;
        try (var agent = new Box(box.host(), box.sshConfig())) {
            needed += new Models(agent)
                            .list().stream()
                                    .mapToLong(ModelRequest.Stored::size)
                                    .sum()
                    * 110
                    / 100;
        }
        if (disk.size() < needed) {
            throw FlashTarget.refusal(
                    Path.of(path),
                    "it holds %s, and %s are needed".formatted(Text.size(disk.size()), Text.size(needed)),
                    "use a larger disk");
        }
        if (eraseSerial.isPresent() && !eraseSerial.orElseThrow().strip().equalsIgnoreCase(serialOf(disk))) {
            throw FlashTarget.refusal(
                    Path.of(path),
                    "its serial is %s, not %s".formatted(serialOf(disk), eraseSerial.orElseThrow()),
                    "check that this is the right disk");
        }
        if (eraseSerial.isEmpty() && !disk.isBox()) {
            throw FlashTarget.refusal(
                    Path.of(path),
                    "it holds " + disk.contents(),
                    "to erase all of that, add --erase " + Text.shellWord(serialOf(disk)));
        }
        box.stream(
                ShellBox.detached("install-to", path, eraseSerial.isPresent() ? "erase" : "keep-data"),
                _ -> {},
                line -> Progress.step(box.host() + ": " + line));
    }

    private List<BlockDevice> disks() throws IOException {
        return BlockDevice.parse(box.run("udevadm settle; " + Text.shellWords(BlockDevice.LSBLK))).stream()
                .filter(disk -> disk.kind().equals("disk"))
                .toList();
    }

    private static String serialOf(BlockDevice disk) {
        return StringUtils.defaultIfEmpty(disk.serial(), TreePath.name(disk.path()));
    }
}
