package onebit.os.format;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import java.util.UUID;
import onebit.os.testing.RandomTrees;
import onebit.os.testing.Shared;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class VerityTest {
    @TempDir
    Path work;

    // One level holds 128 hashes, so these are the edges of one, two and three levels.
    @ParameterizedTest
    @ValueSource(ints = {1, 2, 128, 129, 16_384, 16_385})
    void veritysetupWritesTheSameBytes(int blocks) throws IOException {
        var data = Files.write(work.resolve("data"), RandomTrees.bytes(new Random(blocks), blocks * Verity.BLOCK));
        var uuid = new UUID(0x0123456789abcdefL, 0x1122334455667788L);
        var verity = Shared.withRegion(
                data,
                from -> Shared.withRegion(work.resolve("ours"), to -> Verity.write(from, Files.size(data), uuid, to)));

        Shared.judge(work, "veritysetup format --salt=- --uuid=%s --root-hash-file=root data theirs".formatted(uuid));
        assertThat(work.resolve("root")).hasContent(verity.rootHash().hex());
        assertThat(work.resolve("ours")).hasSize(verity.size()).hasSameBinaryContentAs(work.resolve("theirs"));
    }
}
