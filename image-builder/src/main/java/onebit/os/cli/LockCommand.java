package onebit.os.cli;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.Optional;
import onebit.os.base.AtomicFile;
import onebit.os.base.BadInput;
import onebit.os.base.OutputFolder;
import onebit.os.base.Progress;
import onebit.os.base.Text;
import onebit.os.debian.Resolver;
import onebit.os.debian.Tools;
import onebit.os.definition.DefinitionFile;
import onebit.os.image.Base;
import onebit.os.image.Project;
import onebit.os.pins.LockFile;
import onebit.os.store.Store;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(description = "Resolve the definition's packages with apt, and record each by its hash.")
final class LockCommand extends StoreCommand {
    @Mixin
    ProjectOptions source = new ProjectOptions();

    @Option(
            names = "--as-of",
            paramLabel = "DATE",
            description = "Use the index that was valid on this day (YYYY-MM-DD), even if it has expired since.")
    Optional<LocalDate> asOf = Optional.empty();

    @Option(
            names = "--keyring",
            paramLabel = "FILE",
            description = "The keys that sign the archive (default: Debian's).")
    Optional<Path> keyring = Optional.empty();

    @Override
    void run(Store store) throws IOException {
        if (source.offline) {
            throw new BadInput("`lock` reads the archive's index, so it cannot work --offline", "leave --offline out");
        }
        var definition = DefinitionFile.read(source.ownFile());
        OutputFolder.requireWritable(
                requireNonNull(definition.lock().toAbsolutePath().getParent()));
        // apt comes from the built-in lock, so that a lock that is missing or damaged can be replaced.
        var apt = source.toolbox(Project.read(Project.builtInFile()), Tools.APT, store);
        Progress.step("Resolving against " + definition.suite());
        var lock = new Resolver(store, source.mirror(), apt, keyring)
                .resolve(Base.SET.request(definition), asOf, definition.packages(), definition.folder());
        AtomicFile.writeString(definition.lock(), LockFile.text(lock));
        System.out.printf(
                "%s: %s from the index of %s%n",
                definition.lock(), Text.count(lock.packages().size(), "package"), lock.date());
    }
}
