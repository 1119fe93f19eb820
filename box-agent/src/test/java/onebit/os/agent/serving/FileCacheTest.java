package onebit.os.agent.serving;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FileCacheTest {
    @Test
    void aKeyThatWasCachedStopsWorkingAtOnce(@TempDir Path root) throws IOException {
        var file = root.resolve(KeyInForce.PATH);
        Files.createDirectories(file.getParent());
        Files.writeString(file, "the-first-key-1234\n");
        Files.setLastModifiedTime(file, FileTime.from(Instant.now().minusSeconds(60)));
        var key = KeyInForce.cached(root);
        assertThat(key.current()).contains("the-first-key-1234").isSameAs(key.current());

        // These come faster than the clock for files ticks.
        for (int round = 0; round < 100; round++) {
            Files.writeString(file, "the-other-key-" + round);
            assertThat(key.current()).contains("the-other-key-" + round);
        }
        Files.delete(file);
        assertThat(key.current()).isEmpty();
    }
}
