package onebit.os.format;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import onebit.os.disk.Layout;
import onebit.os.format.fat.FatReader;
import onebit.os.format.fat.FatWriter;
import onebit.os.testing.RandomTrees;
import onebit.os.testing.Shared;
import onebit.os.tree.Content;
import onebit.os.tree.HostFolder;
import onebit.os.tree.Tree;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FatTest {
    @TempDir
    Path work;

    private static Tree sample() {
        var random = new Random(7);
        var tree = Tree.builder()
                .file("/EFI/BOOT/BOOTX64.EFI", Content.of(RandomTrees.bytes(random, 100_000)))
                .file("/EFI/Linux/1bit-os_2027.01.1+3-0.efi", Content.of(RandomTrees.bytes(random, 4096)))
                .file("/exactly13.txt", "thirteen")
                .file("/größe 模型.txt", "not ASCII")
                .file("/empty", "")
                .folder("/nothing here");
        // More than one cluster of entries, whose short names all collide.
        IntStream.range(0, 120).forEach(number -> tree.file("/many/a long name " + number + ".conf", "n" + number));
        return tree.build();
    }

    @ParameterizedTest
    @ValueSource(ints = {512, 4096})
    void fsckAndMtoolsSeeTheSameFiles(int sectorSize) throws IOException {
        var volume = new FatWriter.Volume(
                "1BIT-OS", 0x1234abcd, Layout.ESP_SIZE, sectorSize, Layout.ESP_OFFSET, Shared.DATE);
        // Over old data, of which nothing may show through.
        Shared.judge(work, "head -c 4M /dev/zero | tr '\\0' '\\377' >esp; truncate -s 512M esp");
        var read = Shared.withRegion(work.resolve("esp"), region -> {
            FatWriter.write(sample(), volume, region);
            return FatReader.read(region);
        });
        assertThat(read.nodes()).isEqualTo(sample().nodes());

        assertThat(Shared.judge(work, "fsck.fat -n esp").lines()).hasSize(2);
        Shared.judge(work, "mkdir out; MTOOLS_SKIP_CHECK=1 mcopy -s -i esp '::*' out");
        assertThat(HostFolder.read(work.resolve("out")).nodes()).isEqualTo(sample().nodes());
    }

    @Test
    void readsWhatMtoolsWrites() throws IOException {
        Shared.judge(work, """
                mkfs.fat -C -F 32 esp 300000; echo one >short.txt; echo two >'Long Name.text'
                mmd -i esp ::dir; mcopy -i esp short.txt ::gone.text; mcopy -i esp short.txt 'Long Name.text' ::dir; mdel -i esp ::gone.text
                """);
        assertThat(Shared.withRegion(work.resolve("esp"), FatReader::read).files())
                .isEqualTo(Map.of("/dir/short.txt", Content.of("one\n"), "/dir/Long Name.text", Content.of("two\n")));
    }
}
