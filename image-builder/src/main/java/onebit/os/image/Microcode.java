package onebit.os.image;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.time.Instant;
import onebit.os.base.BadInput;
import onebit.os.board.Board;
import onebit.os.format.Cpio;
import onebit.os.tree.Content;
import onebit.os.tree.Tree;

/** The CPU's microcode, which Debian's kernel loads only from an archive that comes before the initrd. */
final class Microcode {
    private Microcode() {}

    static Content find(Tree shipped, Board.Microcode wanted) {
        var path = Firmware.FOLDER + "/" + wanted.firmware();
        return shipped.find(path)
                .orElseThrow(() -> new BadInput(
                        "no package in the image has the CPU's microcode, " + path,
                        "lock a suite or a local .deb whose microcode package has that file"));
    }

    /** It is not compressed, since the loader reads it in place before the kernel can unpack anything. */
    static Content archive(Content microcode, Board.Microcode wanted, Instant date) throws IOException {
        var archive = new ByteArrayOutputStream();
        Cpio.write(Tree.builder().file(wanted.earlyPath(), microcode).build(), date, archive);
        return Content.of(archive.toByteArray());
    }
}
