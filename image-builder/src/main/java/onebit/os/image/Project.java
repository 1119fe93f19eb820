package onebit.os.image;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.List;
import onebit.os.base.AtomicFile;
import onebit.os.base.BadInput;
import onebit.os.base.Cause;
import onebit.os.base.Places;
import onebit.os.base.Workers;
import onebit.os.debian.Mirror;
import onebit.os.debian.Packages;
import onebit.os.definition.Definition;
import onebit.os.definition.DefinitionFile;
import onebit.os.definition.EngineKind;
import onebit.os.engine.Registry;
import onebit.os.pins.Holds;
import onebit.os.pins.Lock;
import onebit.os.pins.LockFile;
import onebit.os.pins.LockedPackage;
import onebit.os.pins.Pins;
import onebit.os.store.Store;

/**
 * A definition with its lock.
 *
 * @param borrowed the packages that {@link OldLock} added in memory to those in the lock file
 */
public record Project(Definition definition, Lock lock, List<String> borrowed) {
    public Project(Definition definition, Lock lock) {
        this(definition, lock, List.of());
    }

    public static Project read(Path definitionFile) {
        var definition = DefinitionFile.read(definitionFile);
        var written = LockFile.read(definition.lock());
        var lock = OldLock.completed(written, definition);
        var had = written.versions();
        var borrowed = lock.packages().stream().map(LockedPackage::name).filter(name -> !had.containsKey(name));
        return new Project(definition, lock, borrowed.toList());
    }

    /** The definition that 1bit-os comes with. */
    public static Path builtInFile() {
        return Places.home().resolve(Definition.FILE_NAME);
    }

    public Packages packages(Store store, Mirror mirror) {
        return new Packages(store, mirror, lock, definition.folder(), Workers.perCore());
    }

    /** The image's packages, from a lock that is not stale. */
    public List<LockedPackage> imagePackages(EngineKind engine) {
        requireFreshLock(engine.toString());
        return lock.set(engine.toString());
    }

    /** What has changed in one set of packages since the lock was made; empty when the lock fits. */
    public List<String> changesSinceLock(String set) {
        return BasePackageSet.SET
                .request(definition)
                .changesSince(lock.request(), set, BasePackageSet.SET.chosenBy(definition));
    }

    /** Only the set that is about to be used must be up to date, so a lock stays usable when the others change. */
    public void requireFreshLock(String set) {
        var changes = changesSinceLock(set);
        if (!changes.isEmpty()) {
            throw new BadInput(
                            "%s is stale: %s".formatted(definition.lock(), String.join("; ", changes)),
                            "run `1bit-os lock`")
                    .causedBy(Cause.PIN_MISMATCH);
        }
    }

    /** Copies the built-in definition, its lock, pins and registry to a folder, and returns the new definition's path. */
    public static Path start(Path folder) throws IOException {
        var names = List.of(Definition.DEFAULT_LOCK, Pins.FILE, Holds.FILE, Registry.FILE, Definition.FILE_NAME);
        for (var name : names) {
            if (Files.exists(folder.resolve(name), LinkOption.NOFOLLOW_LINKS)) {
                throw new BadInput(
                        folder.resolve(name) + " exists already", "name another folder; nothing was written");
            }
        }
        for (var name : names) {
            AtomicFile.writeString(
                    folder.resolve(name), Files.readString(Places.home().resolve(name)));
        }
        return folder.resolve(Definition.FILE_NAME);
    }
}
