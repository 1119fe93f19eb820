package onebit.os.pins;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import onebit.os.base.Sha256;
import onebit.os.testing.Shared;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LockFileTest {
    private static final Sha256 HASH = Sha256.of(new byte[0]);

    /** Users have committed files like this one. It must stay readable as it stands. */
    private static final String FORMAT_1 = """
            format = 1
            suite = "forky"
            components = ["main"]
            date = "2026-10-30T08:08:01Z"

            packages = [
              { name = "a", version = "1:2-3", path = "pool/main/a/a_2-3_amd64.deb", size = 5, sha256 = "%1$s", sets = ["stock"] },
              { name = "mine", version = "1", file = "debs/mine.deb", size = 6, sha256 = "%1$s", sets = ["stock"] },
            ]

            [asked]
            stock = ["a", "debs/mine.deb"]
            """.formatted(HASH);

    @TempDir
    Path work;

    @Test
    void formatOneOpensWhole() throws IOException {
        var lock = LockFile.read(Shared.write(work.resolve("lock"), FORMAT_1));
        assertThat(lock.date()).isEqualTo("2026-10-30T08:08:01Z");
        assertThat(lock.request().sets()).containsEntry("stock", List.of("a", "debs/mine.deb"));
        assertThat(lock.set("stock"))
                .extracting(
                        LockedPackage::version,
                        LockedPackage::path,
                        LockedPackage::local,
                        LockedPackage::size,
                        LockedPackage::sha256)
                .containsExactly(
                        tuple("1:2-3", "pool/main/a/a_2-3_amd64.deb", false, 5L, HASH),
                        tuple("1", "debs/mine.deb", true, 6L, HASH));
    }

    @Test
    void aLaterFormatIsNamedAsSuch() throws IOException {
        var file = Shared.write(work.resolve("lock"), FORMAT_1.replace("format = 1", "format = 2\nnovel = true"));
        assertThatThrownBy(() -> LockFile.read(file)).hasMessageContaining("from a newer 1bit-os");
    }
}
