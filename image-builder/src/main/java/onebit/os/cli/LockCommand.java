package onebit.os.cli;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Optional;
import onebit.os.base.AtomicFile;
import onebit.os.base.BadInput;
import onebit.os.base.OutputFolder;
import onebit.os.base.Text;
import onebit.os.bump.EngineLocker;
import onebit.os.definition.Definition;
import onebit.os.engine.Registry;
import onebit.os.pins.LockFile;
import onebit.os.pins.Pins;
import onebit.os.store.Store;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
        description =
                "Resolve the definition's packages with apt and record each by its hash; then record what the engine's pins still lack.")
final class LockCommand extends StoreCommand {
    enum Part {
        DEBIAN,
        PINS,
        ENGINE
    }

    @Parameters(
            arity = "0..1",
            paramLabel = "PART",
            description = {
                "debian: the packages alone.",
                "pins: the commits that the source pins lack, and their registry.",
                "engine: the pins, then the hashes of the toolchain and the downloads, for which it compiles the engine.",
                "(default: debian, and what the definition's engine lacks of the others)"
            })
    Optional<Part> part = Optional.empty();

    @Mixin
    LockOptions options = new LockOptions();

    @Override
    void run(Store store) throws IOException {
        var definition = options.definition();
        boolean debian = part.orElse(Part.DEBIAN) == Part.DEBIAN;
        if (debian) {
            lockDebian(definition, store);
        } else if (options.asOf.isPresent()) {
            throw new BadInput("--as-of is for the Debian packages, which this leaves alone", "leave --as-of out");
        }
        var locker = new EngineLocker(definition, store, options.source.mirror());
        if (part.isEmpty()) {
            locker.lockWhatIsMissing().forEach(System.out::println);
        } else if (!debian) {
            OutputFolder.requireWritable(
                    Pins.fileOf(definition).toAbsolutePath().resolveSibling(""));
            var lines = new ArrayList<>(locker.lockPins());
            if (part.orElseThrow() == Part.ENGINE) {
                lines.addAll(locker.lockBuilds());
            }
            System.out.println(lines.isEmpty() ? "Nothing was missing" : String.join("\n", lines));
        }
    }

    private void lockDebian(Definition definition, Store store) throws IOException {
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
