package onebit.os.format;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import onebit.os.base.Json;
import onebit.os.disk.Layout;
import onebit.os.testing.Shared;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class GptTest {
    private static final long MIB = 1 << 20;

    @TempDir
    Path work;

    @ParameterizedTest
    @ValueSource(ints = {512, 4096})
    void sfdiskSeesTheSameTable(int sectorSize) throws IOException {
        var table = new Gpt(
                UUID.fromString("01234567-89ab-4def-8123-456789abcdef"),
                sectorSize,
                List.of(
                        new Gpt.Partition(Layout.ESP_TYPE, new UUID(-1, -2), "esp", MIB, 3 * MIB, 0),
                        new Gpt.Partition(Layout.ROOT_TYPE, new UUID(3, 4), "x".repeat(36), 4 * MIB, 8192, 1L << 60)));
        var read = Shared.withRegion(work.resolve("disk"), disk -> {
            table.write(disk, 6 * MIB);
            return Gpt.read(disk);
        });
        assertThat(read).isEqualTo(table);

        var sfdisk = "sfdisk --sector-size " + sectorSize;
        assertThat(Shared.judge(work, sfdisk + " --verify disk"))
                .contains("No errors detected")
                .doesNotContain("corrupt", "mismatch", "not on the end");
        var seen = Json.MAPPER
                .readTree(Shared.judge(work, sfdisk + " --json disk"))
                .get("partitiontable");
        assertThat(seen.get("id").asString())
                .isEqualToIgnoringCase(table.diskId().toString());
        assertThat(seen.get("partitions")
                        .valueStream()
                        .map(partition -> new Gpt.Partition(
                                UUID.fromString(partition.get("type").asString()),
                                UUID.fromString(partition.get("uuid").asString()),
                                partition.get("name").asString(),
                                partition.get("start").asLong() * sectorSize,
                                partition.get("size").asLong() * sectorSize,
                                partition.path("attrs").asString("").equals("GUID:60") ? 1L << 60 : 0)))
                .isEqualTo(table.partitions());
    }

    @Test
    void readsWhatSfdiskWrites() throws IOException {
        Shared.judge(
                work,
                "truncate -s 8M disk; printf 'label: gpt\\nstart=2048,size=4096,type=U,name=\"größe\"\\n' | sfdisk -q disk");
        assertThat(Shared.withRegion(work.resolve("disk"), Gpt::read).partitions())
                .singleElement()
                .returns("größe", Gpt.Partition::label)
                .returns(Layout.ESP_TYPE, Gpt.Partition::type)
                .returns(3 * MIB, Gpt.Partition::end);
    }
}
