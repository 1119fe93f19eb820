package onebit.os.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.time.Instant;
import onebit.os.tree.Content;
import onebit.os.tree.Node;
import onebit.os.tree.Tree;
import onebit.os.tree.TreePath;
import org.apache.commons.compress.archivers.cpio.CpioArchiveEntry;
import org.apache.commons.compress.archivers.cpio.CpioArchiveOutputStream;
import org.apache.commons.compress.archivers.cpio.CpioConstants;

/** A tree as the "newc" archive that the kernel unpacks for an initrd. */
public final class Cpio {
    private Cpio() {}

    /** Closes the stream. */
    public static void write(Tree tree, Instant date, OutputStream out) throws IOException {
        try (var archive =
                new CpioArchiveOutputStream(out, CpioConstants.FORMAT_NEW, CpioConstants.BLOCK_SIZE, UTF_8.name())) {
            for (var item : tree.below(TreePath.ROOT).entrySet()) {
                var node = item.getValue();
                var entry = new CpioArchiveEntry(
                        CpioConstants.FORMAT_NEW, item.getKey().substring(1));
                var data = switch (node) {
                    case Node.File file -> file.content();
                    case Node.Symlink link -> Content.of(link.target());
                    case Node.Folder _, Node.Special _ -> Content.of("");
                };
                if (node instanceof Node.Special device) {
                    entry.setRemoteDeviceMaj(device.major());
                    entry.setRemoteDeviceMin(device.minor());
                }
                entry.setMode(node.type() | node.meta().mode());
                entry.setTime(date.getEpochSecond());
                entry.setSize(data.size());
                archive.putArchiveEntry(entry);
                data.copyTo(archive);
                archive.closeArchiveEntry();
            }
        }
    }
}
