package onebit.os.debian;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import onebit.os.base.Io;
import onebit.os.format.Tar;
import onebit.os.testing.Shared;
import onebit.os.testing.Trees;
import onebit.os.tree.Content;
import onebit.os.tree.Meta;
import onebit.os.tree.Node;
import onebit.os.tree.Tree;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class OwnershipTest {
    @Test
    void fakerootSeesTheTreeThatWasStored(@TempDir Path work) throws IOException {
        var capable = Meta.of(04711, 7, 5)
                .withXattrs(new TreeMap<>(Map.of("security.capability", "0100000200200000000000000000000000000000")));
        var tree = Tree.builder()
                .put("/r/it's $(odd)", new Node.File(capable, Content.of("a")))
                .put("/r/shut", new Node.Folder(Meta.of(02050, 0, 9)))
                .put("/r/shut/unreadable", new Node.File(Meta.of(0, 0, 0), Content.of("b")))
                .put("/r/link", new Node.Symlink(Meta.LINK.withOwner(3, 4), "shut"))
                .put("/r/pipe", new Node.Special(Meta.of(0620, 0, 0), Node.PIPE, 0, 0))
                .put("/r/device", new Node.Special(Meta.of(0660, 0, 6), Node.BLOCK_DEVICE, 8, 1))
                .build();
        try (var out = Io.buffered(work.resolve("start.tar"))) {
            Tar.write(new Tar.Archive(Ownership.without(tree), Map.of()), Shared.DATE, out);
        }
        Files.writeString(work.resolve("restore.sh"), Ownership.script(tree));

        var xattrs = Shared.judge(work, """
                tar -xf start.tar --no-same-owner -C / ./r
                daemon=$(faked-sysv </dev/null 2>/dev/null)
                export FAKEROOTKEY=${daemon%%:*} FAKEROOTDONTTRYCHOWN=1 LD_PRELOAD=/usr/lib/x86_64-linux-gnu/libfakeroot/libfakeroot-sysv.so
                tools= dash -e restore.sh; tar --numeric-owner -cf back.tar -C / r
                getfattr --absolute-names -d -m - -e hex /r/it*; kill "${daemon##*:}"
                """);
        assertThat(XattrDump.applyTo(Trees.ofTar(work.resolve("back.tar")).edit(), xattrs)
                        .build()
                        .nodes())
                .isEqualTo(tree.nodes());
    }
}
