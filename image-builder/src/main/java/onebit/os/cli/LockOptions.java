package onebit.os.cli;

import java.io.IOException;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.Optional;
import onebit.os.base.BadInput;
import onebit.os.bump.Locker;
import onebit.os.definition.Definition;
import onebit.os.definition.DefinitionFile;
import onebit.os.store.Store;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** What {@code lock} and {@code bump debian} share. */
final class LockOptions {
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

    Definition definition() {
        if (source.offline) {
            throw new BadInput("this command asks what is new, so it cannot work --offline", "leave --offline out");
        }
        return DefinitionFile.read(source.ownFile());
    }

    Locker locker(Store store) throws IOException {
        return new Locker(store, source.mirror(), keyring, asOf);
    }
}
