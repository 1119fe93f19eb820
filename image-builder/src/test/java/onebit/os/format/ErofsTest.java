package onebit.os.format;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.LongStream;
import onebit.os.base.Io;
import onebit.os.base.Sha256;
import onebit.os.base.Workers;
import onebit.os.format.erofs.CompressionLevel;
import onebit.os.format.erofs.ErofsReader;
import onebit.os.format.erofs.ErofsWriter;
import onebit.os.format.erofs.Extents;
import onebit.os.image.runtime.BoxRuntime;
import onebit.os.store.Store;
import onebit.os.testing.Cli;
import onebit.os.testing.RandomTrees;
import onebit.os.testing.Shared;
import onebit.os.testing.Trees;
import onebit.os.tree.Content;
import onebit.os.tree.Meta;
import onebit.os.tree.Node;
import onebit.os.tree.Tree;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class ErofsTest {
    @TempDir
    Path work;

    static LongStream seeds() {
        return LongStream.range(0, 12);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void fsckExtractsTheSameTree(long seed) throws IOException {
        var tree = RandomTrees.of(seed);
        write(tree);
        // fakeroot keeps the owners that fsck sets, and tar reports them.
        Shared.judge(
                work,
                "FAKEROOTDONTTRYCHOWN=1 fakeroot-sysv dash -ec 'fsck.erofs --extract=out --preserve root.erofs; tar -C out -cf out.tar .'");
        assertThat(Trees.comparable(Trees.ofTar(work.resolve("out.tar")))).isEqualTo(Trees.comparable(tree));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void ourReaderSeesTheSameTree(long seed) throws IOException {
        var tree = RandomTrees.of(seed);
        var read = Shared.withRegion(write(tree), region -> new ErofsReader(region).readTree());
        assertThat(read.nodes()).isEqualTo(tree.nodes());
    }

    @Test
    void theKernelReadsFilesDevicesAndAttributes() throws IOException {
        assumeTrue(System.getProperty("user.name").equals("root"), "mounting needs root");
        var capability = new TreeMap<>(
                Map.of("security.capability", "0100000200200000000000000000000000000000", "user.note", "6869"));
        var tree = RandomTrees.of(99)
                .edit()
                .put(
                        "/ping",
                        new Node.File(
                                Meta.PROGRAM.withXattrs(capability),
                                Content.of(RandomTrees.bytes(new Random(1), 50_000))))
                .put("/pipe", new Node.Special(Meta.FILE, Node.PIPE, 0, 0))
                .put("/device", new Node.Special(Meta.FILE, Node.BLOCK_DEVICE, 259, 300))
                .build();
        write(tree);
        // In a mount namespace of its own, which takes the mount and the loop device with it.
        var script =
                "mkdir mnt && mount -t erofs -o ro,loop root.erofs mnt && tar -C mnt -cf out.tar . && tar --xattrs --xattrs-include='*' -C mnt -cf - ping | head -c 2048";
        var result = Cli.finish(
                        new ProcessBuilder("unshare", "--mount", "sh", "-c", script).directory(work.toFile()), "")
                .succeeded();
        assertThat(result.out()).contains("SCHILY.xattr.user.note=hi", "SCHILY.xattr.security.capability=\1\0\0\2\0 ");
        var withoutAttributes = tree.edit()
                .replaceAll((_, node) -> node.withMeta(node.meta().withXattrs(new TreeMap<>())))
                .build();
        assertThat(Trees.comparable(Trees.ofTar(work.resolve("out.tar"))))
                .isEqualTo(Trees.comparable(withoutAttributes));
    }

    @Test
    void equalFilesShareTheirBlocks() throws IOException {
        var noise = new byte[1 << 20];
        new Random(1).nextBytes(noise);
        var image = write(Tree.builder()
                .file("/a", Content.of(noise))
                .file("/b", Content.of(noise))
                .build());
        assertThat(Files.size(image)).isEqualTo(noise.length + 2 * 4096L);
        Shared.judge(work, "fsck.erofs --extract root.erofs");
    }

    @Test
    void aDamagedExtentInTheStoreIsMadeAgain() throws IOException {
        var tree = RandomTrees.of(3);
        var first = Sha256.of(write(tree));
        try (var extents = Files.list(work.resolve("store/extents"))) {
            for (var extent : extents.toList()) {
                var bytes = Files.readAllBytes(extent);
                bytes[bytes.length / 3] ^= 1;
                Files.write(extent, bytes);
            }
        }
        assertThat(Sha256.of(write(tree))).isEqualTo(first);
    }

    @Test
    void theBestLevelIsSmallerAndTakesNothingOfTheFastOneFromTheStore() throws IOException {
        var text = Io.resource(BoxRuntime.class, "classes.txt");
        var tree = Tree.builder().file("/text", text).build();
        long fast = Files.size(write(tree));
        Files.delete(work.resolve("root.erofs"));
        assertThat(Files.size(write(tree, CompressionLevel.BEST))).isLessThan(fast);
        Shared.judge(work, "fsck.erofs --extract=files root.erofs");
        assertThat(work.resolve("files/text")).hasContent(text);
    }

    private Path write(Tree tree) throws IOException {
        return write(tree, CompressionLevel.FAST);
    }

    private Path write(Tree tree, CompressionLevel level) throws IOException {
        var image = work.resolve("root.erofs");
        try (var store = Store.open(work.resolve("store"))) {
            var blocks = Shared.withRegion(
                    image,
                    region -> ErofsWriter.write(
                            tree, new Extents(store, Workers.perCore(), level), Shared.DATE, new UUID(1, 2), region));
            assertThat(blocks.hashes()).isEqualTo(Verity.hashesOf(ByteBuffer.wrap(Files.readAllBytes(image))));
            assertThat(Files.size(image)).isEqualTo(blocks.size());
        }
        return image;
    }
}
