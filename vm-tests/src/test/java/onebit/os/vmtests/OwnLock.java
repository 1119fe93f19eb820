package onebit.os.vmtests;

import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import onebit.os.base.AtomicFile;
import onebit.os.base.Places;
import onebit.os.debian.Resolver;
import onebit.os.debian.Tools;
import onebit.os.pins.AptRequest;
import onebit.os.pins.LockFile;
import onebit.os.pins.LockedPackage;
import onebit.os.testing.Shared;

/** Debian packages with a lock of their own in vm-tests/, so that no user's lock depends on them. */
public final class OwnLock {
    private OwnLock() {}

    /** A lock that is missing is written, against the index that the project's lock is from. */
    public static List<LockedPackage> packages(String name, List<String> asked) throws IOException {
        var file = Places.home().resolve("vm-tests/" + name + ".lock");
        if (!Files.exists(file)) {
            var request = new AptRequest(
                    Shared.PROJECT.lock().request().suite(),
                    List.of("main"),
                    new TreeMap<>(Map.of("libraries", asked)));
            var resolver =
                    new Resolver(Shared.STORE, Shared.MIRROR, Shared.PACKAGES.toolbox(Tools.APT), Optional.empty());
            AtomicFile.writeString(
                    file,
                    LockFile.text(resolver.resolve(request, Optional.of(Shared.AS_OF), List.of(), Places.home())));
        }
        var lock = LockFile.read(file);
        return lock.packages().stream()
                .map(locked -> locked.listedOn(lock.date()))
                .toList();
    }
}
