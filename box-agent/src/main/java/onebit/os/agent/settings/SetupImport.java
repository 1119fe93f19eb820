package onebit.os.agent.settings;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.stream.Stream;
import onebit.os.agent.keys.OneTimeCodes;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.machine.Journal;
import onebit.os.agent.machine.Machine;
import onebit.os.settings.SetupFiles;

/**
 * Moves what is in the ESP's setup folder to the data partition, where only root can read it. It runs at boot, before
 * the network and the agent start. A power cut at any point only means doing it again.
 */
public final class SetupImport {
    private SetupImport() {}

    public static int run(Machine machine) throws IOException {
        var setup = machine.path("/efi/setup");
        var folder = new SettingsFolder(machine);
        folder.finish();
        var outcome = SetupFiles.read(setup, folder.read(), new SettingsFit(machine)::requireAtBoot);
        Stream.concat(outcome.refusals().stream(), outcome.unknown().stream()).forEach(Journal::error);
        DurableFiles.write(machine.run("setup-problems"), lines(outcome.unknown().stream()), DurableFiles.PRIVATE);

        if (outcome.wantsCode()) {
            OneTimeCodes.requestOnScreen(machine);
        }
        if (!outcome.read().isEmpty()) {
            // After an interrupted import, keep its refusals: the refused files can no longer be read.
            var earlier = taken(setup).isEmpty() ? Stream.<String>empty() : linesOf(refusals(machine));
            DurableFiles.write(
                    refusals(machine),
                    lines(Stream.concat(earlier, outcome.refusals().stream())),
                    DurableFiles.PRIVATE);
            folder.commit(SettingsFolder.withApiKeyRules(outcome.edits()));
            SetupModels.remember(machine, outcome.models());
        }
        // Rename before erasing, so that no boot reads a half-erased file as a setting.
        for (var file : outcome.read()) {
            if (!isTaken(file)) {
                var renamed = file.resolveSibling(DurableFiles.nameOf(file) + SetupFiles.TAKEN);
                erase(renamed);
                DurableFiles.rename(file, renamed);
            }
        }
        for (var file : taken(setup)) {
            erase(file);
        }
        return 0;
    }

    /** This boot's problems, and the refusals of files already erased, which stay until the settings next change. */
    static List<String> problems(Machine machine) throws IOException {
        return Stream.concat(linesOf(machine.run("setup-problems")), linesOf(refusals(machine)))
                .toList();
    }

    static void addRefusal(Machine machine, String problem) throws IOException {
        DurableFiles.write(
                refusals(machine),
                lines(Stream.concat(linesOf(refusals(machine)), Stream.of(problem))),
                DurableFiles.PRIVATE);
    }

    static void forgetRefusals(Machine machine) throws IOException {
        DurableFiles.delete(refusals(machine));
    }

    private static Path refusals(Machine machine) {
        return machine.state("setup-refused");
    }

    private static List<Path> taken(Path setup) throws IOException {
        return DurableFiles.list(setup).stream().filter(SetupImport::isTaken).toList();
    }

    private static boolean isTaken(Path file) {
        return DurableFiles.nameOf(file).endsWith(SetupFiles.TAKEN) && Files.isRegularFile(file);
    }

    // Deleting alone would leave the secrets in the free clusters.
    private static void erase(Path file) throws IOException {
        if (Files.exists(file)) {
            try (var channel = FileChannel.open(file, StandardOpenOption.WRITE)) {
                var zeros = ByteBuffer.allocate(4096);
                for (long size = channel.size(); channel.position() < size; ) {
                    channel.write(zeros.clear().limit((int) Math.min(zeros.capacity(), size - channel.position())));
                }
                channel.force(true);
            }
            DurableFiles.delete(file);
        }
    }

    private static Stream<String> linesOf(Path file) throws IOException {
        return DurableFiles.read(file).orElse("").lines();
    }

    private static String lines(Stream<String> problems) {
        return problems.distinct()
                .map(problem -> problem.replaceAll("\\p{Cc}+", " ") + "\n")
                .collect(joining());
    }
}
