package onebit.os.agent.update;

import java.io.IOException;
import java.nio.file.Path;
import java.time.temporal.ChronoUnit;
import java.util.Optional;
import java.util.stream.Stream;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.machine.Machine;
import onebit.os.base.IoErrors;
import org.apache.commons.io.function.IORunnable;
import org.apache.commons.lang3.StringUtils;

/** What the updater remembers between its runs. A note that a full disk refuses is no reason to fail. */
record UpdateNotes(Machine machine) {
    /** The time is stored twice: the copy in /run works on a full disk, and the other survives a restart. */
    void channelWasRead() throws IOException {
        var now = machine.time().now().truncatedTo(ChronoUnit.SECONDS).toString();
        write(machine.run("channel-read"), now);
        write(machine.state("update/channel-read"), now);
    }

    Optional<String> channelRead() throws IOException {
        var inThisBoot = read(machine.run("channel-read"));
        return inThisBoot.isPresent() ? inThisBoot : read(machine.state("update/channel-read"));
    }

    void failed(String problem) throws IOException {
        write(machine.run("update-problem"), StringUtils.normalizeSpace(problem));
    }

    void succeeded() throws IOException {
        DurableFiles.delete(machine.run("update-problem"));
    }

    Optional<String> problem() throws IOException {
        return read(machine.run("update-problem"));
    }

    /** Records that the timer must skip this version from now on. */
    void cancel(String version) throws IOException {
        write(machine.run("update-cancelled"), version);
        write(machine.state("update/cancelled"), version);
    }

    boolean isCancelled(String version) throws IOException {
        return Stream.of(read(machine.run("update-cancelled")), read(machine.state("update/cancelled")))
                .anyMatch(Optional.of(version)::equals);
    }

    void forgetCancelled() throws IOException {
        DurableFiles.delete(machine.run("update-cancelled"));
        DurableFiles.delete(machine.state("update/cancelled"));
    }

    static void unlessDiskIsFull(IORunnable write) throws IOException {
        try {
            write.run();
        } catch (IOException e) {
            if (!IoErrors.isDiskFull(e)) {
                throw e;
            }
        }
    }

    private static void write(Path file, String line) throws IOException {
        unlessDiskIsFull(() -> DurableFiles.write(file, line + "\n", DurableFiles.PUBLIC));
    }

    private static Optional<String> read(Path file) throws IOException {
        return DurableFiles.read(file).map(String::strip);
    }
}
