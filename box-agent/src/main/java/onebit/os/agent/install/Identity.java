package onebit.os.agent.install;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.machine.Machine;
import onebit.os.agent.serving.KeyInForce;

/**
 * What the box has made for itself: its machine id, its SSH host key, and its API key unless the owner chose one. These
 * move to a new disk, since the stick may install other boxes. It uses its copies in /run until its next boot, and then
 * makes new ones. The named keys move too, so that one that is revoked on the new disk cannot live on in the stick.
 */
record Identity(Machine machine, Mounts mounts) {
    private static final String KEY = "api-key";
    private static final List<String> MARKS = List.of("api-key-is-ours", "api-key-is-rotated");

    /** The files of the settings folder that must not be copied with the rest. */
    List<String> settings() {
        return marks().isEmpty()
                ? List.of()
                : Stream.concat(marks().stream(), Stream.of(KEY)).toList();
    }

    void move() throws IOException {
        move(machine.path("/efi/1bit/machine-id"), mounts.esp().resolve("1bit/machine-id"));
        move(machine.state("host-key"), mounts.state("host-key"));
        var key = machine.state("settings/" + KEY);
        if (!marks().isEmpty() && Files.exists(key)) {
            for (var mark : marks()) {
                DurableFiles.write(mounts.state("settings/" + mark), "", DurableFiles.PRIVATE);
            }
            move(key, mounts.state("settings/" + KEY));
        }
    }

    /** Returns how many keys moved. A power cut can leave a key on both disks, which is better than losing it. */
    int moveNamedKeys() throws IOException {
        var keys = DurableFiles.list(machine.root().resolve(KeyInForce.NAMED_KEYS));
        for (var key : keys) {
            DurableFiles.write(
                    mounts.state("keys/" + DurableFiles.nameOf(key)), Files.readString(key), DurableFiles.PUBLIC);
        }
        for (var key : keys) {
            DurableFiles.delete(key);
        }
        return keys.size();
    }

    private List<String> marks() {
        return MARKS.stream()
                .filter(mark -> Files.exists(machine.state("settings/" + mark)))
                .toList();
    }

    // The two disks never both have the file. After a power cut between the last two steps, each makes a new one.
    private static void move(Path from, Path to) throws IOException {
        var text = DurableFiles.read(from);
        if (text.isPresent() && !Files.exists(to)) {
            var waiting = to.resolveSibling("." + DurableFiles.nameOf(to) + ".moving");
            DurableFiles.write(waiting, text.orElseThrow(), DurableFiles.PRIVATE);
            DurableFiles.delete(from);
            DurableFiles.rename(waiting, to);
        }
    }
}
