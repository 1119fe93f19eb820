package onebit.os.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Random;
import onebit.os.base.Task;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.function.IORunnable;

/** What happens to a command in other people's hands: it is killed, or its disk fills. */
public final class Mishaps {
    private Mishaps() {}

    public static Duration timeOf(IORunnable work) throws IOException {
        var start = Instant.now();
        work.run();
        return Duration.between(start, Instant.now());
    }

    /**
     * Starts a command again and again and kills it with SIGKILL, each time at a seeded moment in the next part of
     * {@code span}.
     */
    public static void kill(ProcessBuilder command, Duration span, int times, IORunnable afterEach) throws IOException {
        var random = new Random(times);
        int killed = 0;
        for (int part = 0; part < times; part++) {
            var process = command.redirectErrorStream(true).start();
            var output = Task.start(() -> IOUtils.toString(process.getInputStream(), UTF_8));
            output.finishesWithin(Duration.ofMillis((long) (span.toMillis() * (part + random.nextDouble()) / times)));
            process.toHandle().destroyForcibly();
            killed += process.onExit().join().exitValue() == 137 ? 1 : 0;
            assertThat(output.await()).doesNotContain("\tat ");
            afterEach.run();
        }
        assertThat(killed).as("runs that were killed").isPositive();
    }

    /**
     * Runs a command while a folder is a file system with its present contents and {@code room} more bytes. What the
     * command leaves there is what the folder holds afterwards.
     */
    public static Cli.Result withLittleRoom(Path folder, long room, ProcessBuilder command) throws IOException {
        command.command()
                .addAll(0, List.of("unshare", "-rm", "sh", "-ec", """
                        full=$1 room=$2; shift 2
                        mkdir -p "$full"; mv "$full" "$full.real"; mkdir "$full"
                        mount -t tmpfs full "$full"; cp -a "$full.real/." "$full"
                        # The present options have the uid outside the namespace, which is refused for any user but root.
                        mount --options-mode ignore -o "remount,size=$(($(df -B 1 --output=used "$full" | tail -n 1) + room))" "$full"
                        status=0; (cd "$PWD" && "$@") || status=$?
                        rm -rf "$full.real"; cp -a "$full" "$full.real"
                        umount --lazy "$full"; rmdir "$full"; mv "$full.real" "$full"
                        exit $status""", "sh", folder.toString(), Long.toString(room)));
        return Cli.finish(command, "");
    }
}
