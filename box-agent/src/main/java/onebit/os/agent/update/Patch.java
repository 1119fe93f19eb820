package onebit.os.agent.update;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import onebit.os.base.Progress;
import onebit.os.base.Sha256;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.input.TeeInputStream;
import org.apache.commons.lang3.StringUtils;

/** A patch from `zstd --patch-from`. */
final class Patch {
    private Patch() {}

    /** Returns the hash of what it has written to {@code target}. zstd takes only a regular file as {@code old}. */
    static Sha256 apply(Path patch, Path old, Path target, Progress.Meter meter) throws IOException {
        var zstd = new ProcessBuilder(
                        "zstd",
                        "--quiet",
                        "--decompress",
                        "--stdout",
                        "--long=31",
                        "--patch-from=" + old,
                        patch.toString())
                .start();
        try (var out = Files.newOutputStream(target)) {
            var sha256 = Sha256.of(new TeeInputStream(zstd.getInputStream(), meter.counting(out)));
            var errors = IOUtils.toString(zstd.getErrorStream(), UTF_8);
            if (zstd.onExit().join().exitValue() != 0) {
                throw new IOException("zstd failed: " + StringUtils.normalizeSpace(errors));
            }
            return sha256;
        } finally {
            zstd.destroy();
        }
    }
}
