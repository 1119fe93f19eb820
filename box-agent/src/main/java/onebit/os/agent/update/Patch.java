package onebit.os.agent.update;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import onebit.os.agent.machine.Programs;
import onebit.os.base.DirectIo;
import onebit.os.base.Io;
import onebit.os.base.Progress;
import onebit.os.base.Sha256;
import onebit.os.base.Task;
import org.apache.commons.io.IOUtils;
import org.apache.commons.lang3.StringUtils;

/**
 * Applies a patch from `zstd --patch-from`. The image's own programs move and hash the bytes: in an emulated VM, a JVM
 * that has just started takes several times as long.
 */
final class Patch {
    private static final Duration BETWEEN_REPORTS = Duration.ofMillis(250);

    private Patch() {}

    /** Copies the start of a partition or file, since zstd takes only a regular file as a patch's base. */
    static void copyBase(Path source, long size, Path target, Progress.Meter meter) throws IOException {
        write(
                target,
                meter,
                "dd",
                "if=" + source,
                "of=" + target,
                // A direct read must be of whole blocks. Only a file can end inside one.
                "count=" + Io.roundUp(size, DirectIo.ALIGNMENT),
                "bs=4M",
                "iflag=count_bytes,direct",
                "oflag=direct",
                "status=none");
    }

    /** Returns the hash of what it has written to {@code target}. */
    static Sha256 apply(Path patch, Path base, Path target, Progress.Meter meter) throws IOException {
        write(
                target,
                meter,
                "zstd",
                "-qdf",
                "--long=31",
                "--no-sparse",
                "--patch-from=" + base,
                "" + patch,
                "-o",
                "" + target);
        return new Sha256(StringUtils.substringBefore(Programs.output("sha256sum", "--zero", "" + target), ' '));
    }

    // The meter throws when the update is cancelled, which ends the program.
    private static void write(Path target, Progress.Meter meter, String... command) throws IOException {
        var process = new ProcessBuilder(command).redirectErrorStream(true).start();
        try {
            var output = Task.start(() -> IOUtils.toString(process.getInputStream(), UTF_8));
            long reported = 0;
            for (boolean ended = false; !ended; ) {
                ended = output.finishesWithin(BETWEEN_REPORTS);
                long size = target.toFile().length();
                meter.advance(size - reported);
                reported = size;
            }
            if (process.onExit().join().exitValue() != 0) {
                throw new IOException(
                        "%s failed: %s".formatted(command[0], StringUtils.normalizeSpace(output.await())));
            }
        } finally {
            process.destroyForcibly().onExit().join();
        }
    }
}
