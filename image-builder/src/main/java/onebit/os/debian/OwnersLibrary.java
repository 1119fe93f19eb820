package onebit.os.debian;

import java.io.IOException;
import java.nio.file.Files;
import onebit.os.base.Io;
import onebit.os.store.CacheKey;
import onebit.os.store.Store;
import onebit.os.tree.Content;

/** owners.c as a shared library. With it, what a script creates after changing its user belongs to that user. */
final class OwnersLibrary {
    private OwnersLibrary() {}

    static Content compile(Store store, Packages packages) throws IOException {
        var compiler = Packages.hashes(packages.lock().set(Tools.SCRIPTS.setName()));
        var library = store.blob(CacheKey.of("tools", OwnersLibrary.class, "owners.c", compiler), out -> {
            var work = store.scratchFolder();
            Files.writeString(work.resolve("owners.c"), Io.resource(OwnersLibrary.class, "owners.c"));
            packages.toolbox(Tools.SCRIPTS)
                    .sandbox()
                    .writable(work, "/work")
                    .run(
                            "gcc",
                            "-Wall",
                            "-Werror",
                            "-O1",
                            "-ffreestanding",
                            "-fPIC",
                            "-shared",
                            "-nostdlib",
                            "-o",
                            "/work/owners.so",
                            "/work/owners.c");
            Files.copy(work.resolve("owners.so"), out);
        });
        return Content.of(library.bytes());
    }
}
