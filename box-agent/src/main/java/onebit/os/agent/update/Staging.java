package onebit.os.agent.update;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import onebit.os.agent.calls.Context;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.machine.Machine;
import onebit.os.api.UpdateRequest;
import onebit.os.base.AtomicFile;
import onebit.os.base.Failed;
import onebit.os.base.Io;
import onebit.os.base.Text;
import onebit.os.channel.ReleaseName;
import onebit.os.crypto.Checksums;
import org.apache.commons.lang3.Strings;

/**
 * An update's files on the data partition. Pushes land in staging/, on every version. The agent moves them to
 * staging/own before it checks them, so that no later push changes a file between its check and its use.
 */
final class Staging {
    /** What an update leaves free, so that the box can still store its state. */
    private static final long SPARE = 64L << 20;

    private final Machine machine;
    private final Path inbox;
    private final Path own;
    private final Path verified;

    Staging(Machine machine) {
        this.machine = machine;
        inbox = machine.state("update/staging");
        own = inbox.resolve("own");
        verified = machine.state("update/verified");
    }

    void receive(UpdateRequest.Put file, Context context) throws IOException {
        requireRoom(file.length());
        var temporary = Files.createTempFile(Files.createDirectories(inbox), ".", ".part");
        try {
            try (var out = Files.newOutputStream(temporary)) {
                Io.copy(context.body(), out);
            }
            // The job that follows may be taken up again after a power cut.
            AtomicFile.flush(temporary);
            DurableFiles.rename(temporary, inbox.resolve(file.name()));
        } finally {
            Files.deleteIfExists(temporary);
        }
    }

    boolean hasPushedSums() {
        return Files.isRegularFile(inbox.resolve(Checksums.NAME))
                && Files.isRegularFile(inbox.resolve(Checksums.SIGNATURE));
    }

    byte[] readPushed(String name) throws IOException {
        return readSmall(inbox.resolve(name));
    }

    static byte[] readSmall(Path file) throws IOException {
        try (var in = Files.newInputStream(file)) {
            return in.readNBytes(Keyring.MAX_SIGNED_SIZE);
        }
    }

    /** Collects this release's files in one folder, and returns it. The files of any other release are deleted. */
    Path gather(ReleaseName release, Checksums sums) throws IOException {
        DurableFiles.deleteTree(verified);
        Files.createDirectories(own);
        for (var file : DurableFiles.list(inbox)) {
            var name = DurableFiles.nameOf(file);
            if (sums.files().containsKey(name) && Files.isRegularFile(file)) {
                DurableFiles.rename(file, own.resolve(name));
            } else if (!file.equals(own) && !name.startsWith(Checksums.NAME)) {
                DurableFiles.deleteTree(file);
            }
        }
        for (var file : Io.list(own)) {
            if (!sums.files().containsKey(Strings.CS.removeEnd(DurableFiles.nameOf(file), ".part"))) {
                DurableFiles.deleteTree(file);
            }
        }
        return own;
    }

    /** systemd-sysupdate takes whatever is in this folder, and checks none of it. */
    void markVerified(List<Path> files) throws IOException {
        Files.createDirectories(verified);
        for (var file : files) {
            Files.createLink(verified.resolve(DurableFiles.nameOf(file)), file);
        }
    }

    /** Deletes the agent's own files, and leaves those that are being pushed. */
    void clearOwn() throws IOException {
        DurableFiles.deleteTree(verified);
        DurableFiles.deleteTree(own);
    }

    void clear() throws IOException {
        clearOwn();
        for (var file : DurableFiles.list(inbox)) {
            DurableFiles.deleteTree(file);
        }
    }

    /** Call this only while no upload can be under way. */
    void removeBrokenUploads() throws IOException {
        for (var file : Io.list(inbox)) {
            if (DurableFiles.nameOf(file).startsWith(".")) {
                DurableFiles.deleteTree(file);
            }
        }
    }

    void requireRoom(long bytes) throws IOException {
        if (bytes + SPARE > machine.freeSpace()) {
            throw new Failed(
                    "the update needs %s more on the data partition, which has %s free"
                            .formatted(Text.size(bytes + SPARE), Text.size(machine.freeSpace())),
                    "make room with `1bit-os box HOST model remove NAME`, and update again");
        }
    }
}
