package onebit.os.format;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import onebit.os.base.BadInput;
import onebit.os.base.Io;
import onebit.os.testing.RandomTrees;
import onebit.os.testing.Shared;
import onebit.os.testing.Trees;
import onebit.os.tree.Content;
import onebit.os.tree.HostFolder;
import onebit.os.tree.Tree;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ArchivesTest {
    @TempDir
    Path work;

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void gnuTarKeepsWhatWeWrite(long seed) throws IOException {
        var archive = new Tar.Archive(RandomTrees.of(seed), Map.of());
        try (var out = Io.buffered(work.resolve("ours.tar"))) {
            Tar.write(archive, Shared.DATE, out);
        }
        assertThat(work.resolve("ours.tar")).hasSize(Tar.sizeOf(archive));
        Shared.judge(
                work,
                "mkdir out; FAKEROOTDONTTRYCHOWN=1 fakeroot-sysv dash -ec 'tar --numeric-owner -C out -xpf ours.tar; tar -C out -cf theirs.tar .'");
        assertThat(Trees.comparable(Trees.ofTar(work.resolve("theirs.tar"))))
                .isEqualTo(Trees.comparable(archive.tree()));
    }

    @Test
    void anEntryCannotLeaveItsTree() throws IOException {
        Shared.judge(work, "mkdir in; echo x >in/f; tar -P --transform 's,^in,../up,' -cf bad.tar in/f");
        assertThatThrownBy(() -> Trees.ofTar(work.resolve("bad.tar")))
                .isInstanceOf(BadInput.class)
                .hasMessageContaining("../up/f");
    }

    @Test
    void aPathThroughASymlinkStaysInTheTree() throws IOException {
        var outside = Files.createDirectory(work.resolve("outside"));
        var tree = Tree.builder()
                .symlink("/escape", outside.toString())
                .symlink("/up", "../../outside")
                .file("/escape/a", "x")
                .file("/up/b", "y");
        HostFolder.write(tree.build(), Files.createDirectory(work.resolve("out")));
        assertThat(outside).isEmptyDirectory();
        assertThat(work.resolve("out/outside/b")).hasContent("y");
    }

    @Test
    void gnuCpioUnpacksTheInitrdArchive() throws IOException {
        var tree = Tree.builder()
                .program("/init", Content.of("#!/bin/sh\n"))
                .file("/usr/größe", "12345")
                .symlink("/bin", "usr/bin")
                .build();
        Cpio.write(tree, Shared.DATE, Files.newOutputStream(work.resolve("initrd")));
        Shared.judge(work, "mkdir out; cd out; cpio --quiet -i -H newc <../initrd");
        assertThat(HostFolder.read(work.resolve("out")).nodes()).isEqualTo(tree.nodes());
    }
}
