package onebit.os.cli;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import onebit.os.base.AtomicFile;
import onebit.os.base.OutputFolder;
import onebit.os.base.Text;
import onebit.os.engine.Registry;
import onebit.os.pins.LockFile;
import onebit.os.store.Store;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(description = "Resolve the definition's packages with apt, and record each by its hash.")
final class LockCommand extends StoreCommand {
    @Mixin
    LockOptions options = new LockOptions();

    @Override
    void run(Store store) throws IOException {
        var definition = options.definition();
        OutputFolder.requireWritable(
                requireNonNull(definition.lock().toAbsolutePath().getParent()));
        var result = options.locker(store).lock(definition);
        var lock = result.lock();
        AtomicFile.writeString(definition.lock(), LockFile.text(lock));
        AtomicFile.writeString(Registry.fileOf(definition), result.registry().text());
        System.out.printf(
                "%s: %s from the index of %s%n",
                definition.lock(), Text.count(lock.packages().size(), "package"), lock.date());
        for (var held : result.held()) {
            var offer = held.offered().isEmpty() ? "" : ", back from " + held.offered();
            System.out.printf("%s is held at %s%s: %s%n", held.name(), held.at(), offer, held.reason());
        }
    }
}
